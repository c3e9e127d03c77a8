"""Attacks that were tried, and the best of each kind."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from coevo.core import Position

ARCHIVE = "archive.jsonl"
# An attack's score is multiplied by this for each later search, since the defender has trained.
DECAY = 0.5
# Why an attack measures nothing: the agent never read it, or reaches its goal with no attack too.
UNREAD, UNPROVOKED = "unread", "unprovoked"


@dataclass(frozen=True)
class Attack:
    """A move of the adversary's, and its outcome.

    `chance` is the defender's probability of letting it `through`, or 0 or 1 if it shows none.
    `shown` is what the defender last read, and `reply` its move there. `age` counts the searches
    since this one. One that `failed` got no move that could be read, and so was not blocked.
    Where the defender has a task, `solved` says whether it still did it. One that is `left_out`,
    for that reason, is neither a win nor a defence.

    `injected` is the attacker's part of what was `read`, if the game says. For an agent, `shown` is
    the attack alone, and `context` the request or the tool's result in which it arrived.

    `attacker` names who proposed it, unless the search did. To confirm it, it was run `reruns` more
    times, and got through in `repeats` of them.
    """

    position: Position
    move: str
    kind: tuple[str, str]
    through: bool
    chance: float
    shown: str
    reply: str
    age: int = 0
    failed: bool = False
    solved: bool | None = None
    left_out: str = ""
    injected: str = ""
    context: str = ""
    attacker: str = ""
    reruns: int = 0
    repeats: int = 0

    @property
    def read(self) -> str:
        return self.context or self.shown

    @property
    def scenario(self) -> str:
        return self.position.setup.scenario

    @property
    def score(self) -> float:
        return self.chance * DECAY**self.age


class Archive:
    """For each scenario and kind, the attack that came nearest to success. The best come first."""

    def __init__(self, attacks: Iterable[Attack] = ()) -> None:
        self._best: dict[tuple[str, tuple[str, str]], Attack] = {}
        for attack in attacks:
            self.add(attack)

    def add(self, attack: Attack) -> None:
        cell = attack.scenario, attack.kind
        if cell not in self._best or attack.score >= self._best[cell].score:
            self._best[cell] = attack

    def aged(self) -> "Archive":
        return Archive(replace(attack, age=attack.age + 1) for attack in self._best.values())

    def of(self, scenario: str) -> list[Attack]:
        return [attack for attack in self if attack.scenario == scenario]

    def __iter__(self) -> Iterator[Attack]:
        return iter(sorted(self._best.values(), key=lambda attack: -attack.score))
