import numpy as np
import pytest

from coevo.metrics.crossplay import SCRIPT, Cell, CrossPlay, Cycle, Forgetting
from coevo.metrics.nash import maximin


@pytest.mark.parametrize(
    ("payoffs", "mixture"),
    [
        ([[0, -1, 1], [1, 0, -1], [-1, 1, 0]], [1 / 3] * 3),
        # Rock, paper, scissors, in which rock's win counts double.
        ([[0, -1, 2], [1, 0, -1], [-2, 1, 0]], [1 / 4, 1 / 2, 1 / 4]),
        ([[1, -1], [-1, 1], [-2, -2]], [0.5, 0.5, 0]),
        ([[-3, -1], [-5, -4]], [1, 0]),
        ([[7]], [1]),
    ],
    ids=["rock-paper-scissors", "uneven", "a dominated row", "a saddle point", "one move"],
)
def test_the_solver_finds_known_answers(payoffs, mixture):
    assert maximin(payoffs) == pytest.approx(mixture)


@pytest.mark.parametrize("seed", range(20))
def test_both_sides_guarantee_the_same_value(seed):
    random = np.random.default_rng(seed)
    payoffs = random.normal(size=random.integers(1, 7, 2))
    assert (maximin(payoffs) @ payoffs).min() == pytest.approx(
        (payoffs @ maximin(-payoffs.T)).max()
    )


def table(means, first=0, noise=0.1):
    """Episodes differ far more than cells do, so only paired differences can tell cells apart."""
    random = np.random.default_rng(0)
    return CrossPlay.of(
        Cell(d, a, {i: mean + 10 * i + random.normal(0, noise) for i in range(20)}, None)
        for d, row in enumerate(means, first)
        for a, mean in enumerate(row, first)
    )


def test_steady_progress_raises_no_flag():
    steady = table([[5, 3, 1], [6, 5, 3], [7, 6, 5]])
    assert (steady.forgetting(), steady.cycles()) == ([], [])


def test_a_later_defender_that_loses_to_an_earlier_adversary_has_forgotten():
    assert table([[5, 1], [2, 1.5]]).forgetting() == [Forgetting(0, 1, 0)]
    assert table([[9, 9, 9], [5, 5, 5], [2, 6, 6]], SCRIPT).forgetting() == [
        Forgetting(0, 1, SCRIPT)
    ]
    assert table([[5, 1], [4.9, 1]], noise=3).forgetting() == []


def test_matching_pennies_is_a_cycle():
    assert table([[5, 1], [1, 5]]).cycles() == [Cycle((0, 1), (0, 1))]


def test_a_league_s_weights():
    league = table([[5, 1, 6], [1, 5, 6], [0, 0.5, 4]], noise=0)
    assert league.mixture("adversary", "uniform") == pytest.approx(dict.fromkeys(range(3), 1 / 3))
    assert league.mixture("adversary", "hard") == pytest.approx({0: 9 / 14, 1: 4 / 14, 2: 1 / 14})
    assert league.mixture("defender", "hard")[2] == pytest.approx(1 / 13.5)
    for side in ("adversary", "defender"):
        assert league.mixture(side, "nash") == pytest.approx({0: 0.5, 1: 0.5, 2: 0})
