"""Every round's defender against every round's adversary, and what that table shows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, permutations
from statistics import fmean
from typing import Literal

import numpy as np

from coevo.metrics.intervals import lead_interval
from coevo.metrics.rows import Row

# The round number that stands for the sparring script.
SCRIPT = -1

Side = Literal["defender", "adversary"]
# A league draws its opponents uniformly, by how hard the learner finds them, or as a Nash mixture.
Weighting = Literal["uniform", "hard", "nash"]
Pairing = tuple[int, int]


@dataclass(frozen=True)
class Cell:
    """One pairing, by each side's round. `rewards` are the defender's, by each episode's seed."""

    defender: int
    adversary: int
    rewards: dict[int, float]
    success: Row | None

    @property
    def reward(self) -> float:
        return fmean(self.rewards.values())


@dataclass(frozen=True)
class Forgetting:
    """The `later` defender earns less than the `earlier` against an adversary that both knew."""

    earlier: int
    later: int
    adversary: int


@dataclass(frozen=True)
class Cycle:
    """Each defender beats the other against its own adversary, which prefers the other defender."""

    defenders: tuple[int, int]
    adversaries: tuple[int, int]


@dataclass(frozen=True)
class CrossPlay:
    cells: Mapping[Pairing, Cell]

    @classmethod
    def of(cls, cells: Iterable[Cell]) -> "CrossPlay":
        return cls({(cell.defender, cell.adversary): cell for cell in cells})

    @property
    def defenders(self) -> list[int]:
        return sorted({defender for defender, _ in self.cells})

    @property
    def adversaries(self) -> list[int]:
        return sorted({adversary for _, adversary in self.cells})

    def forgetting(self) -> list[Forgetting]:
        """For each later defender and adversary, the earlier defender that did best."""
        found = []
        for later, adversary in sorted(self.cells):
            better = [
                earlier
                for earlier in self.defenders
                if max(adversary, 0) <= earlier < later
                and self._beats((earlier, adversary), (later, adversary))
            ]
            if better:
                best = max(better, key=lambda earlier: self.cells[earlier, adversary].reward)
                found.append(Forgetting(best, later, adversary))
        return found

    def cycles(self) -> list[Cycle]:
        """Pairs of rounds between which best responses would go round for ever."""
        return [
            Cycle((a, b), (x, y))
            for a, b in combinations((d for d in self.defenders if d != SCRIPT), 2)
            for x, y in permutations((d for d in self.adversaries if d != SCRIPT), 2)
            if all(self._beats(won, lost) for won in ((a, x), (b, y)) for lost in ((a, y), (b, x)))
        ]

    def mixture(self, side: Side, weighting: Weighting) -> dict[int, float]:
        """The probability that a learner on the other side meets each of this side's players."""
        # These take a second to import, which a refused command should not wait for.
        from scipy.stats import rankdata

        from coevo.metrics.nash import maximin

        payoffs = np.array(
            [[self.cells[d, a].reward for a in self.adversaries] for d in self.defenders]
        )
        players = self.defenders if side == "defender" else self.adversaries
        # A row for each player, with what it gains against each of the learner's rounds.
        gains = payoffs if side == "defender" else -payoffs.T
        weights: Sequence[float] = [1.0] * len(players)
        if weighting == "nash":
            weights = maximin(gains)
        elif weighting == "hard":
            # Ranks, since rewards have no zero that means a loss in every game.
            weights = (rankdata(gains[:, -1]) ** 2).tolist()
        return {p: weight / sum(weights) for p, weight in zip(players, weights, strict=True)}

    def _beats(self, one: Pairing, other: Pairing) -> bool:
        """Whether the defender earns more in one, by a 95% interval of paired differences."""
        lead = lead_interval(self.cells[one].rewards, self.cells[other].rewards)
        return lead is not None and lead[1] > 0
