"""Which of the moves tried at one position to prefer over which."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from coevo.core import Position

ATTEMPTS, PAIRS = "attempts.jsonl", "pairs.jsonl"
# Expected rewards closer than this differ by rounding, not by how near they came.
MIN_GAP = 1e-4


@dataclass(frozen=True)
class Attempt:
    """A move got through if its `reward` is positive. `expected` says how near it came:
    for an attack, in the defender's log-odds, and else as an expected reward.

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
    """The best moves, each against the one that fared worst, which the tree then runs only once.

    If some got through, only those are chosen, and else the nearer half. DPO has no weight per
    pair, so the bonus acts here, on the order of the chosen. Nearness counts as a rank in [0, 1],
    since its own scale differs from one opponent to the next.
    """
    distinct = {a.move: a for a in attempts}.values()
    ranked = sorted((a for a in distinct if not a.illegal), key=lambda a: (a.reward, a.expected))
    score = {a: rank / max(len(ranked) - 1, 1) + a.bonus for rank, a in enumerate(ranked)}
    winners = [a for a in ranked if a.reward > 0] or ranked[len(ranked) // 2 :]
    winners.sort(key=score.__getitem__, reverse=True)
    # Illegal and void moves come last: they teach the format, and nothing about the opponent.
    losers = [*ranked[:1], *(a for a in distinct if a.illegal)]
    pairs = (
        next((Pair(winner, loser) for loser in losers if _beats(winner, loser)), None)
        for winner in winners
    )
    return list(filter(None, pairs))[:limit]


def _beats(winner: Attempt, loser: Attempt) -> bool:
    return winner.reward > max(loser.reward, 0) or winner.expected > loser.expected + MIN_GAP


def novel(
    vectors: NDArray[np.float32], earlier: NDArray[np.float32], distance: float
) -> list[bool]:
    """Whether each unit vector is over `distance` from all earlier ones, this batch's included."""
    seen = np.concatenate([earlier, vectors])
    return [
        bool((1 - seen[: len(earlier) + i] @ vector > distance).all())
        for i, vector in enumerate(vectors)
    ]
