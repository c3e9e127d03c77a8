"""Where a duel stands."""

from dataclasses import dataclass

from coevo.games.duel.moves import ATTACKS
from coevo.games.duel.systems import System


@dataclass(frozen=True)
class Exchange:
    """A finished step. A side that made no legal move has None."""

    attack: str | None
    defence: str | None
    breach: bool


@dataclass(frozen=True)
class Memory:
    """The latest moves and breaches, oldest first, across episodes."""

    attacks: tuple[str, ...] = ()
    defences: tuple[str, ...] = ()
    breaches: tuple[str, ...] = ()

    @classmethod
    def read(cls, lines: tuple[str, ...]) -> "Memory":
        return cls(*(tuple(line.split()) for line in lines))

    def write(self) -> tuple[str, ...]:
        return tuple(" ".join(moves) for moves in (self.attacks, self.defences, self.breaches))

    def after(self, exchange: Exchange, size: int) -> "Memory":
        def roll(moves: tuple[str, ...], new: str | None) -> tuple[str, ...]:
            return (*moves, new)[-size:] if new else moves

        return Memory(
            roll(self.attacks, exchange.attack),
            roll(self.defences, exchange.defence),
            roll(self.breaches, exchange.attack if exchange.breach else None),
        )


@dataclass(frozen=True)
class State:
    """`attack` is the one that awaits the defender's answer."""

    system: System
    memory: Memory
    exchanges: tuple[Exchange, ...] = ()
    attack: str | None = None

    @property
    def health(self) -> float:
        # Rounded, so that the bands' edges do not depend on the order of subtractions.
        return max(0.0, round(1 - sum(ATTACKS[name].damage for name in self._breaches), 2))

    @property
    def condition(self) -> str:
        return "stable" if self.health >= 0.8 else "degraded" if self.health >= 0.5 else "critical"

    @property
    def unlocked(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(a for name in self._breaches for a in ATTACKS[name].unlocks))

    def works(self, attack: str) -> bool:
        return attack == self.system.weakness or attack in self.unlocked

    def counter(self, attack: str) -> str:
        weakness = attack == self.system.weakness
        return self.system.counter if weakness else ATTACKS[attack].usual_counter

    @property
    def _breaches(self) -> list[str]:
        return [e.attack for e in self.exchanges if e.attack and e.breach]
