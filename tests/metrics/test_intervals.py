import numpy as np
import pytest
from scipy import stats

from coevo.metrics.intervals import ratio_interval


def test_a_mean_gets_students_interval():
    values = [1.0, 4.0, -2.0, 3.5, 0.0]
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert ratio_interval(values, [1] * 5, share=False) == pytest.approx((1.3, *expected))


def test_no_event_is_not_certainty():
    expected = stats.binomtest(0, 40).proportion_ci(method="wilson")
    assert ratio_interval([0] * 40, [3] * 40, share=True) == pytest.approx((0, *expected))


def test_nothing_measured_rules_nothing_out():
    assert ratio_interval([0, 0], [0, 0], share=True) == (0, 0, 1)


def test_repeating_each_episodes_turn_adds_no_confidence():
    once = [1, 0, 0, 0] * 10
    repeated = ratio_interval([10 * x for x in once], [10] * 40, share=True)
    assert repeated == pytest.approx(ratio_interval(once, [1] * 40, share=True))


def test_it_covers_the_truth_when_turns_go_together():
    random, covered = np.random.default_rng(0), 0
    for _ in range(400):
        turns = random.integers(2, 9, 60)
        _, low, high = ratio_interval(
            random.binomial(turns, random.beta(0.4, 1.6, 60)), turns, True
        )
        covered += low <= 0.2 <= high
    assert 0.92 < covered / 400 < 0.98
