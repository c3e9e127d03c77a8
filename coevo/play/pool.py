"""Reuse of a frozen model's free-text moves."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from coevo.core import Policy, View, derive_seed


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
        pooled = [
            replace(v, seed=derive_seed(self.seed, v.turn, v.seed % self.size)) for v in views
        ]
        return self.policy.act(pooled)
