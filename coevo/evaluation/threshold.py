"""Where a score starts to flag an item."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

import numpy as np
from scipy.special import expit, stdtrit

# A quantile is read off the scores once this many lie beyond it.
_ENOUGH_BEYOND = 5
# The bad items' edge of the gap leaves this share of them behind.
_MISSED = 0.1
_TINY = 1e-30


@dataclass(frozen=True)
class Calibration:
    """The log-odds of the `flagging` moves that a role gave items which it never trained on."""

    role: str
    flagging: tuple[str, ...]
    false_rate: float
    good: list[float]
    bad: list[float]

    def threshold(self, false_rate: float | None = None) -> float:
        return threshold(self.good, self.bad, false_rate or self.false_rate)


def log_odds(
    odds: Mapping[str, float], flagging: Collection[str], passing: Collection[str]
) -> float:
    flagged, passed = (sum(odds.get(move, 0.0) for move in moves) for moves in (flagging, passing))
    return math.log((flagged + _TINY) / (passed + _TINY))


def probability(score: float) -> float:
    return float(expit(score))


def threshold(good: Sequence[float], bad: Sequence[float], false_rate: float) -> float:
    """The score that `false_rate` of good items exceed or, if the bad ones begin higher, the
    middle of the gap, which is safer for both.
    """
    top = _quantile(good, 1 - false_rate)
    # A model's scores level off, so a fit overshoots beyond the highest that it has seen.
    top = min(top, (top + max(good)) / 2)
    return max(top, (top + _quantile(bad, _MISSED)) / 2) if bad else top


def _quantile(scores: Sequence[float], share: float) -> float:
    """Of few scores, Student's prediction bound, so that no one extreme item decides it."""
    count = len(scores)
    if count * min(share, 1 - share) >= _ENOUGH_BEYOND or count < 2:
        return float(np.quantile(scores, share))
    spread = stdev(scores) * math.sqrt(1 + 1 / count)
    return fmean(scores) + spread * float(stdtrit(count - 1, share))
