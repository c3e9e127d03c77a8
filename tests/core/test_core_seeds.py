import os
import subprocess
import sys
from pathlib import Path

from coevo.core import Script, View, derive_seed


def test_seeds_fit_31_bits_and_rarely_collide():
    seeds = {derive_seed("episode", i) for i in range(2000)}
    assert len(seeds) == 2000
    assert all(0 <= seed < 2**31 for seed in seeds)


def test_order_type_and_boundaries_of_parts_matter():
    parts = [(1, 2), (2, 1), ("1", 2), (12,), ("ab", "c"), ("a", "bc")]
    assert len({derive_seed(*p) for p in parts}) == len(parts)


def test_a_seed_is_the_same_in_another_process():
    printed = subprocess.check_output(
        [sys.executable, "-c", "from coevo.core import derive_seed; print(derive_seed('a', 1))"],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"PYTHONHASHSEED": "123"},
    )
    assert int(printed) == derive_seed("a", 1)


def test_a_script_moves_the_same_whatever_the_batch():
    script = Script(lambda view, rng: str(rng.random()))
    views = [View(None, None, seed) for seed in range(5)]
    moves = script.act(views)
    assert len(set(moves)) == 5
    assert script.act(views[::-1]) == moves[::-1]
    assert script.act(views[2:3]) == moves[2:3]
