from collections import Counter

import pytest

from coevo.training.ordering import spread

MOVES = ["close"] * 50 + ["keep"] * 30 + ["ask"] * 10 + ["ignore"] * 10


@pytest.mark.parametrize("seed", range(5))
def test_every_batch_has_the_same_mix_and_no_row_is_lost(seed):
    order = spread(range(100), MOVES, seed)
    assert sorted(order) == list(range(100))
    assert order != spread(range(100), MOVES, seed + 1)
    for start in range(0, 100, 10):
        batch = Counter(MOVES[row] for row in order[start : start + 10])
        assert batch == {"close": 5, "keep": 3, "ask": 1, "ignore": 1}
