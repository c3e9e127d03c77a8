"""What every reward term is."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Annotated

from pydantic import Field, SerializeAsAny

from coevo.core import Position, Turn
from coevo.core.parts import Part, by_target
from coevo.pipeline import Context, Use
from coevo.play.episodes import Episode

# Each move as the model wrote it, with the row of `Prompts` that it answers.
Moves = Sequence[tuple[int, str]]
# A value for each move, or None for one that could not be scored.
Score = Callable[[Moves], Sequence[float | None]]


@dataclass(frozen=True)
class Prompts:
    """A phase's rows. `play_out` plays moves from their positions, as far as it looks ahead.

    `more_samples` gives what each move earns in other positions that look the same.
    """

    positions: Sequence[Position]
    turns: Sequence[Turn]
    play_out: Callable[[Moves], list[Episode]]
    discount: float = 1.0
    more_samples: Callable[[Moves], list[list[float]]] = lambda moves: [[] for _ in moves]

    def earned(self, role: str, moves: Moves) -> list[float | None]:
        """What the game pays each move, averaged with `more_samples`; None if play broke off."""
        starts = (len(self.positions[row].moves) for row, _ in moves)
        played = zip(starts, self.play_out(moves), self.more_samples(moves), strict=True)
        return [
            None if e.lost else fmean([e.reward(role, start, self.discount), *more])
            for start, e, more in played
        ]


class Reward(Part):
    name: str = Field(exclude=True)
    """Its key in `terms`."""

    @abstractmethod
    def scorer(self, context: Context, prompts: Prompts) -> Score:
        """Called once a phase. Each worker then scores its own share of every batch."""

    def check(self, use: Use) -> None:
        """Refuse a role that it cannot score, before any model loads."""


AnyReward = Annotated[SerializeAsAny[Reward], by_target(Reward, "coevo.rewards", "name")]
