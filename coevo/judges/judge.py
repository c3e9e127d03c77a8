"""What every judge is."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

from pydantic import Field

from coevo.core import Case, Game
from coevo.core.parts import Part

# A score in [0, 1] for each move, or None where the judgement failed.
Grader = Callable[[Sequence[tuple[Case, str]]], Sequence[float | None]]
# A role's labelled cases: those in so many of the teachers' episodes, and its mined failures.
Labelled = Callable[[int], list[Case]]


class Judge(Part):
    name: str
    weight: float = Field(0.0, ge=0, le=1)
    """The judge's share of the training reward, at positions that it scores."""
    share: float = Field(1.0, gt=0, le=1)
    """The share of training positions that the judge scores."""

    @abstractmethod
    def grader(self, labelled: Labelled) -> Grader | None:
        """None if it does not judge this role. It is called again once more failures are mined."""

    def check(self, game: Game[Any]) -> None:
        """Refuse a game that it cannot judge, before any model loads."""

    def prepare(self) -> None:
        """Reach what it needs, so that a wrong name fails before any training."""

    def idle(self) -> dict[str, str]:
        """Its keys that have no effect, each with the reason."""
        return {}
