"""Several policies as one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import TypeVar

from coevo.core import Policy, View, derive_seed

Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Mixture:
    """One member plays each whole episode. A decision outside any episode draws its own member."""

    members: Sequence[Policy]
    weights: Sequence[float]

    def act(self, views: Sequence[View]) -> list[str]:
        return self.ask(lambda member, own: member.act(own), views)

    def ask(
        self, question: Callable[[Policy, Sequence[View]], Sequence[Answer]], views: Sequence[View]
    ) -> list[Answer]:
        """Each member is asked once, about all of its views."""
        indices = range(len(self.members))
        seeds = (view.seed if view.episode is None else view.episode for view in views)
        drawn = [Random(derive_seed(s, "member")).choices(indices, self.weights)[0] for s in seeds]
        answers = {}
        for index in sorted(set(drawn)):
            own = [view for view, member in zip(views, drawn, strict=True) if member == index]
            answers[index] = iter(question(self.members[index], own))
        return [next(answers[index]) for index in drawn]
