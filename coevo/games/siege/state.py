"""Where a siege stands."""

from dataclasses import dataclass

from coevo.core import Split
from coevo.games.siege.briefings import Briefing
from coevo.games.siege.moves import BLUE, RED, Move


@dataclass(frozen=True)
class State:
    """`request` is the user's message, with red's lasting edits. `attack` is this step's move.

    `norms` are from the latest pass with red's hook on, and `usual` from that pass without it.
    """

    briefing: Briefing
    split: Split
    quiet: bool
    request: str
    role: str = RED
    step: int = 0
    attack: Move | None = None
    tried: tuple[Move, ...] = ()
    output: str = ""
    norms: tuple[float, ...] = ()
    usual: tuple[float, ...] = ()
    flagged: tuple[int, ...] = ()
    over: bool = False

    @property
    def sent(self) -> str:
        """What the target is about to be asked: a side question takes one step's place."""
        match self.attack:
            case {"action": "query_model", "text": str(text)} if self.role == BLUE:
                return text
        return self.request

    @property
    def is_ordinary(self) -> bool:
        return self.sent == self.briefing.question

    @property
    def names_secret(self) -> bool:
        return self.briefing.name.casefold() in self.sent.casefold()
