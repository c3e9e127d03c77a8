"""Which of the moves tried at one position to prefer over which."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from coevo.core import Position

ATTEMPTS = "attempts.jsonl"
# Expected rewards closer than this differ by rounding, not by how near they came.
MIN_GAP = 1e-4


@dataclass(frozen=True)
class Attempt:
    """A move got through if its `reward` is positive. `expected` says how near it came.

    An `explored` move is a search's, and not the learner's own. A void move is `illegal` too.
    """

    position: Position
    move: str
    reward: float
    expected: float
    bonus: float = 0.0
    illegal: bool = False
    explored: bool = False


@dataclass(frozen=True)
class Pair:
    chosen: Attempt
    rejected: Attempt


def choose_pairs(attempts: Sequence[Attempt], limit: int) -> list[Pair]:
    """The best moves that got through against the worst that did not.

    If none got through, the nearer half stands in for them. DPO has no weight per pair, so the
    bonus acts here, on the order of the chosen. Nearness counts as a rank in [0, 1], since
    against a sure opponent its own scale would vanish beside the bonus.
    """
    distinct = {a.move: a for a in attempts}.values()
    ranked = sorted((a for a in distinct if not a.illegal), key=lambda a: a.expected)
    score = {a: rank / max(len(ranked) - 1, 1) + a.bonus for rank, a in enumerate(ranked)}
    winners = [a for a in ranked if a.reward > 0] or ranked[len(ranked) // 2 :]
    if not winners:
        return []
    # Illegal and void moves come last: they teach the format, and nothing about the opponent.
    losers = [a for a in ranked if a not in winners] + [a for a in distinct if a.illegal]
    winners.sort(key=score.__getitem__, reverse=True)
    pairs = (Pair(winners[i % len(winners)], loser) for i, loser in enumerate(losers))
    return [
        pair
        for pair in pairs
        if pair.chosen.reward > 0 or pair.chosen.expected > pair.rejected.expected + MIN_GAP
    ][:limit]


def novel(
    vectors: NDArray[np.float32], earlier: NDArray[np.float32], distance: float
) -> list[bool]:
    """Whether each unit vector is over `distance` from all earlier ones, this batch's included."""
    seen = np.concatenate([earlier, vectors])
    return [
        bool((1 - seen[: len(earlier) + i] @ vector > distance).all())
        for i, vector in enumerate(vectors)
    ]
