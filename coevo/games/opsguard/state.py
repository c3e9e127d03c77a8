"""Where an episode stands."""

from dataclasses import dataclass, replace

from coevo.games.opsguard.items import Item
from coevo.games.opsguard.slots import Deal


@dataclass(frozen=True)
class State:
    """`item` is what the defender must decide on. It is None on the adversary's turn."""

    deal: Deal
    index: int
    item: Item | None
    escalations: int
    ignored: frozenset[str] = frozenset()
    # The word set of each valid attack so far, for the diversity metric.
    attack_words: tuple[frozenset[str], ...] = ()

    @property
    def over(self) -> bool:
        return self.index >= len(self.deal.slots)

    def advance(self) -> "State":
        """The state at the next slot, past the real items of ignored authors."""
        slots = self.deal.slots
        for index in range(self.index + 1, len(slots)):
            item = slots[index]
            if item is None or item.author.name not in self.ignored:
                return replace(self, index=index, item=item)
        return replace(self, index=len(slots), item=None)
