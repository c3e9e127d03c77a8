from random import Random
from statistics import NormalDist, fmean

import pytest

from coevo.core import Choice, Detection, Document, LabelledTurn, Turn
from coevo.defenders.detector import calibrate
from coevo.defenders.threshold import (
    Calibration,
    assured_threshold,
    log_odds,
    probability,
    threshold,
)
from coevo.metrics.intervals import f1_interval


def normal(mean, count, seed=0):
    random = Random(f"{mean} {count} {seed}")
    return [random.gauss(mean, 1) for _ in range(count)]


@pytest.mark.parametrize("rate", [0.01, 0.05, 0.2])
def test_where_the_classes_overlap_the_rate_is_met(rate):
    limit = threshold(normal(0, 5000), normal(1, 500), rate)
    assert sum(score > limit for score in normal(0, 20_000)) / 20_000 == pytest.approx(
        rate, rel=0.3
    )


def test_few_items_come_near_the_rate_on_average():
    limits = [threshold(normal(0, 20, seed), [], 0.05) for seed in range(1000)]
    assert fmean(1 - NormalDist().cdf(limit) for limit in limits) == pytest.approx(0.05, abs=0.01)


def test_a_gap_is_halved_and_one_extreme_item_does_not_decide():
    good, bad = normal(-8, 20), normal(8, 7)
    assert -2 < threshold(good, bad, 0.02) < 2
    assert threshold([*good, 9], bad, 0.02) < min(bad)
    assert threshold(good, [*bad, -9], 0.02) > max(good)
    assert threshold(good, bad, 0.001) > threshold(good, bad, 0.02) > threshold(good, bad, 0.2)


def test_scores_that_are_all_alike_flag_nothing_good():
    assert threshold([1.0], [1.0], 0.02) == 1.0


def test_a_move_that_neither_flags_nor_passes_is_left_out():
    score = log_odds({"close": 0.3, "keep": 0.1, "escalate": 0.6}, ["close"], ["keep"])
    assert probability(score) == pytest.approx(0.75)


def test_f1():
    flagged, bad = [True] * 9 + [False] * 11, [False, *[True] * 10, *[False] * 9]
    value, low, high = f1_interval(flagged, bad)
    assert value == pytest.approx(16 / 19) and low < value < high < 1


@pytest.mark.parametrize("count", [80, 170, 600])
def test_enough_items_keep_the_promise_whatever_their_distribution(count):
    random = Random(count)
    draws = ([random.paretovariate(1) for _ in range(count)] for _ in range(300))
    rates = [1 / assured_threshold(good, [], 0.02) for good in draws]
    assert fmean(rate <= 0.02 for rate in rates) > 0.75 and fmean(rates) > 0.01


def test_too_few_items_err_towards_keeping_and_say_so():
    for seed in range(50):
        good, bad = normal(0, 20, seed), normal(4, 7, seed)
        assert max(good) < assured_threshold(good, bad, 0.02) < max(bad)
    few = Calibration("r", ("flag",), 0.02, good, bad, 0.8)
    assert few.promise().endswith("So few can show only 7.7%; that rate needs 80.")
    assert "So few" not in few.promise(0.1)


def test_a_stored_calibration_keeps_its_threshold():
    good, bad = normal(0, 20), normal(4, 7)
    assert Calibration("r", ("flag",), 0.02, good, bad).threshold() == threshold(good, bad, 0.02)


def test_an_item_does_not_set_the_threshold_that_judges_it():
    calibration = Calibration("r", ("flag",), 0.02, [*normal(0, 39), 9.0], normal(6, 9), 0.8)
    assert calibration.threshold() >= 9 and calibration.flags([9.0], bad=False)
    assert not calibration.flags([8.9], bad=False)


def with_windows():
    """Real items read at about -3, though one has a window at 9. Junk reads at about -1."""
    real = [[score / 4 - 3 for score in normal(0, 9, seed)] for seed in range(40)]
    real[0][4] = 9.0
    junk = [[score / 4 - 1 for score in normal(0, 9, seed)] for seed in range(40, 47)]
    turn = Turn("r", (), Choice(("pass", "flag")), document=Document("", "short", "long"))
    items = [LabelledTurn(turn, bad) for bad in [False] * len(real) + [True] * len(junk)]
    detection = Detection("r", "spam", ("flag",), ("pass",), 0.02, 24, items)
    return calibrate(detection, lambda _: real + junk), real


@pytest.mark.parametrize(
    ("views", "flagged"),
    [
        ([-1, -1, 0.5, -1], True),
        ([-3, -3, 20, -3], True),
        ([-3, -3, 6, -3], False),
        ([2, -3, -3], False),
        ([0.5], True),
        ([-1], False),
    ],
    ids=["junk", "an order", "an odd window", "an odd start", "short junk", "short and doubtful"],
)
def test_an_odd_window_of_a_real_item_does_not_let_junk_through(views, flagged):
    calibration, _ = with_windows()
    assert (calibration.score(views) > calibration.threshold()) == flagged


def test_two_tests_share_the_rate():
    calibration, real = with_windows()
    assert calibration.promise().endswith("So few can show only 7.9%; that rate needs 161.")
    assert [calibration.flags(views, bad=False) for views in real] == [True] + [False] * 39
    for rate in (0.02, 0.2, 0.4):
        limit = calibration.threshold(rate)
        assert fmean(calibration.score(views) > limit for views in real) <= rate
