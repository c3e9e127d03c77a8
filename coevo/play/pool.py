"""Reuse of a frozen model's free-text moves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from coevo.core import Policy, View, derive_seed
from coevo.play.lookahead import probabilities


@dataclass(frozen=True)
class Pool:
    """Lets `policy` write at most `size` different moves for one prompt.

    Writing a move costs about as much as training on it. A model remembers its answers, so
    phases that face the same frozen opponent share its pool.
    """

    policy: Policy
    size: int
    seed: int

    def act(self, views: Sequence[View]) -> list[str]:
        return self.policy.act(self._pooled(views))

    def probabilities(self, views: Sequence[View]) -> list[Mapping[str, float]]:
        return probabilities(self.policy, self._pooled(views))

    def _pooled(self, views: Sequence[View]) -> list[View]:
        return [replace(v, seed=derive_seed(self.seed, v.turn, v.seed % self.size)) for v in views]
