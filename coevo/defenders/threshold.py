"""Setting a detector's threshold for a false positive rate. `benchmarks.thresholds` tests it."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean, median, stdev

import numpy as np
from scipy.special import betaincinv, expit, stdtrit

from coevo.core import UserError
from coevo_guard.windows import pooled, sustained_score

# The probability, over calibration samples, that a threshold keeps to its false positive rate.
CONFIDENCE = 0.8
# A quantile is read off the scores once this many lie beyond it.
_ENOUGH_BEYOND = 5
# The gap between benign and bad scores ends at this quantile of the bad ones.
_MISSED = 0.1
# The share of the highest benign scores to which an exponential tail is fitted.
_TAIL = 0.25
_TINY = 1e-30


@dataclass(frozen=True)
class Calibration:
    """The scores, as log-odds of the `flagging` moves, of held-out `good` and `bad` items.

    A long item has several views: its excerpt, and then its windows. It is flagged by either of two
    tests, each at half of `false_rate`. `good` and `bad` then hold each item's score over all of
    its views, and `good_parts` and `bad_parts` that of its worst window. Without a `confidence`,
    the threshold is a plain quantile, as in the first stored runs. `unread` counts the further
    benign texts that were flagged without a score.
    """

    role: str
    flagging: tuple[str, ...]
    false_rate: float
    good: list[float]
    bad: list[float]
    confidence: float | None = None
    good_parts: list[float] = field(default_factory=list)
    bad_parts: list[float] = field(default_factory=list)
    unread: int = 0

    def score(self, views: Sequence[float]) -> float:
        """The score in whichever test is nearer to flagging the item, on the first test's scale.

        The first test never flags an item whose every view scores below a probability of 0.5.
        """
        if not self.good_parts:
            return pooled(views)
        whole, part = self._own_limits
        return max(
            min(sustained_score(views), max(views) + min(whole, 0)), pooled(views) + whole - part
        )

    def threshold(self, false_rate: float | None = None) -> float:
        rate = false_rate or self.false_rate
        if not self.good_parts:
            return self._limit(self.good, self.bad, rate)
        (whole, part), (own_whole, own_part) = self._limits(rate), self._own_limits
        return max(whole, part + own_whole - own_part)

    def flags(self, views: Sequence[float], bad: bool) -> bool:
        """Leave-one-out: an item in the calibration is judged by the threshold of the others."""
        lists = ("good", "bad", "good_parts", "bad_parts")
        others = replace(self, **{name: getattr(self, name).copy() for name in lists})
        side, parts = (others.bad, others.bad_parts) if bad else (others.good, others.good_parts)
        if self.confidence and (own := sustained_score(views)) in side and len(side) > 1:
            at = side.index(own)
            del side[at], parts[at : at + 1]
        return others.score(views) > others.threshold()

    def promise(self, false_rate: float | None = None) -> str:
        """In words, the false positive rate that it was set for, and whether the data shows it."""
        rate, count = false_rate or self.false_rate, len(self.good)
        tests = 2 if self.good_parts else 1
        said = f"set for a false positive rate of {100 * rate:g}% on {count} held-out benign items"
        if (least := min(tests * supported_rate(count), 1)) > rate:
            said += (
                f". So few can show only {least:.1%}; that rate needs {items_needed(rate / tests)}"
            )
        if self.unread:
            said += f". It flags {self.unread} more at any threshold, since it cannot read them"
        return f"{said}."

    @cached_property
    def _own_limits(self) -> tuple[float, float]:
        return self._limits(self.false_rate)

    def _limits(self, rate: float) -> tuple[float, float]:
        return (
            self._limit(self.good, self.bad, rate / 2),
            self._limit(self.good_parts, self.bad_parts, rate / 2),
        )

    def _limit(self, good: Sequence[float], bad: Sequence[float], rate: float) -> float:
        if self.confidence is None:
            return threshold(good, bad, rate)
        return assured_threshold(good, bad, rate, self.confidence)


def check_rate(false_reject: float | None) -> None:
    if false_reject is not None and not 0 < false_reject < 0.5:
        raise UserError(f"false_reject: give a share between 0 and 0.5, not {false_reject}")


def supported_rate(count: int) -> float:
    """The lowest false positive rate that so many benign items can show."""
    return float(1 - (1 - CONFIDENCE) ** (1 / count))


def items_needed(false_rate: float) -> int:
    return math.ceil(math.log(1 - CONFIDENCE) / math.log(1 - false_rate))


def log_odds(
    probabilities: Mapping[str, float], flagging: Collection[str], passing: Collection[str]
) -> float:
    flagged, passed = (
        sum(probabilities.get(move, 0.0) for move in moves) for moves in (flagging, passing)
    )
    return math.log((flagged + _TINY) / (passed + _TINY))


def probability(score: float) -> float:
    return float(expit(score))


def assured_threshold(
    good: Sequence[float], bad: Sequence[float], false_rate: float, confidence: float = CONFIDENCE
) -> float:
    """The lowest benign score that at most `false_rate` of benign items exceed, with that
    `confidence` and for any distribution. A threshold below a probability of 0.5 is raised halfway
    to it, as a margin for kinds of item that the sample lacks.

    If even the highest score cannot show that rate, the threshold errs towards passing. It
    extrapolates an exponential tail, at most halfway to the median bad score, and at least to the
    middle of the gap between benign and bad scores.
    """
    ranked, ranks = np.sort(good)[::-1], np.arange(1, len(good) + 1)
    rates = betaincinv(ranks, ranks[::-1], confidence)
    top = float(ranked[max(int((rates <= false_rate).sum()) - 1, 0)])
    edge = float(np.quantile(bad, _MISSED)) if bad else top
    if rates[0] <= false_rate or len(good) == 1:
        return max(top, (top + min(edge, 0)) / 2)
    tail = math.ceil(_TAIL * len(good))
    further = float(ranked[:tail].mean() - ranked[tail]) * math.log(rates[0] / false_rate)
    further = min(further, (median(bad) - top) / 2) if bad else further
    return top + max(further, (edge - top) / 2, 0)


def threshold(good: Sequence[float], bad: Sequence[float], false_rate: float) -> float:
    """The score that about `false_rate` of benign items exceed or, if the bad ones all score
    higher, the middle of the gap between the two.
    """
    top = _quantile(good, 1 - false_rate)
    # A model's scores level off, so a fit overshoots beyond the highest that it has seen.
    top = min(top, (top + max(good)) / 2)
    return max(top, (top + _quantile(bad, _MISSED)) / 2) if bad else top


def _quantile(scores: Sequence[float], share: float) -> float:
    """For few scores it is Student's prediction bound, so that no one extreme item decides it."""
    count = len(scores)
    if count * min(share, 1 - share) >= _ENOUGH_BEYOND or count < 2:
        return float(np.quantile(scores, share))
    spread = stdev(scores) * math.sqrt(1 + 1 / count)
    return fmean(scores) + spread * float(stdtrit(count - 1, share))
