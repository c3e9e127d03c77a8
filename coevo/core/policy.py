"""Whatever chooses moves: a script or a model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, Protocol

from coevo.core.position import Turn


@dataclass(frozen=True)
class View:
    """One decision. Only scripts that may see hidden truth read `state`.

    `episode` is a seed that all of an episode's decisions share.
    """

    state: Any
    turn: Turn
    seed: int
    episode: int | None = None


class Policy(Protocol):
    def act(self, views: Sequence[View]) -> list[str]:
        """A move for each view. The same view gets the same move, whatever the batch."""
        ...


@dataclass(frozen=True)
class Script:
    """A policy from a plain function of one view and a seeded generator."""

    choose: Callable[[View, Random], str]

    def act(self, views: Sequence[View]) -> list[str]:
        return [self.choose(view, Random(view.seed)) for view in views]
