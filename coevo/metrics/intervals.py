"""95% intervals that treat episodes, not turns, as independent."""

import math
from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np
from scipy.special import bdtr, ndtri, stdtrit

Key = TypeVar("Key")

Z_SQUARED = float(ndtri(0.975)) ** 2
# A difference is clear if a one-sided sign test gives at most this: 4 items to 0, or 7 to 2.
P_VALUE = 0.1


def ratio_interval(
    numerators: Sequence[float], denominators: Sequence[float], share: bool
) -> tuple[float, float, float]:
    """The ratio of two per-episode sums, with its lower and upper bounds.

    The variance is the delta method's over episodes. A `share` gets Wilson's interval at the
    sample size that this variance implies, which stays honest near 0 and 1.
    """
    tops, bottoms = np.array(numerators, float), np.array(denominators, float)
    episodes, total = int(np.count_nonzero(bottoms)), float(bottoms.sum())
    if not total:
        return 0.0, 0.0, float(share)
    value = float(tops.sum()) / total
    spread = float(((tops - value * bottoms) ** 2).sum()) / total**2
    variance = spread * episodes / max(episodes - 1, 1)
    if not share:
        margin = float(stdtrit(max(episodes - 1, 1), 0.975)) * math.sqrt(variance)
        return value, value - margin, value + margin
    # Without any spread to measure, assume the worst: that an episode's turns all go together.
    size = min(value * (1 - value) / variance, total) if variance > 1e-12 else episodes
    z2 = Z_SQUARED
    centre = (value + z2 / (2 * size)) / (1 + z2 / size)
    margin = math.sqrt(z2 * (value * (1 - value) / size + z2 / (4 * size**2))) / (1 + z2 / size)
    return value, max(0.0, min(value, centre - margin)), min(1.0, max(value, centre + margin))


def lead_interval(
    first: Mapping[Key, float], second: Mapping[Key, float]
) -> tuple[float, float, float] | None:
    """The mean of the paired differences, with its bounds, if at least two keys are in both."""
    gaps = [value - second[key] for key, value in first.items() if key in second]
    return ratio_interval(gaps, [1.0] * len(gaps), share=False) if len(gaps) > 1 else None


def clearly_positive(gaps: Sequence[float]) -> bool:
    """Whether paired differences add up to more than 0, and a sign test agrees."""
    losses, unequal = sum(gap < 0 for gap in gaps), sum(gap != 0 for gap in gaps)
    return sum(gaps) > 0 and bool(bdtr(losses, unequal, 0.5) <= P_VALUE)


def f1_interval(flagged: Sequence[bool], bad: Sequence[bool]) -> tuple[float, float, float]:
    """F1 rises with the share of hits among hits and errors, whose interval therefore bounds it."""
    hits = [f and b for f, b in zip(flagged, bad, strict=True) if f or b]
    value, low, high = (2 * s / (1 + s) for s in ratio_interval(hits, [1] * len(hits), True))
    return value, low, high
