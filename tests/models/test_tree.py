from random import Random

import pytest
import torch

from coevo.models.tree import PrefixTree, packs


def sequences(seed):
    random = Random(seed)
    return [tuple(random.choices(range(3), k=random.randint(1, 9))) for _ in range(30)]


@pytest.mark.parametrize("seed", range(10))
def test_each_distinct_prefix_is_one_node_that_sees_exactly_its_own_sequence(seed):
    tree, rows = PrefixTree(), sequences(seed)
    paths = [tree.add(row) for row in rows]
    inputs = tree.inputs(torch.device("cpu"))
    assert len(tree) == len({row[:n] for row in rows for n in range(1, len(row) + 1)})
    for row, path in zip(rows, paths, strict=True):
        seen = inputs["attention_mask"][0, 0, path[-1]]
        assert tuple(inputs["input_ids"][0, seen].tolist()) == row
        assert inputs["position_ids"][0, seen].tolist() == list(range(len(row)))


@pytest.mark.parametrize("seed", range(10))
def test_packs_hold_every_sequence_once_within_the_budget(seed):
    rows = sequences(seed)
    found = list(packs(rows, 30))
    assert sorted(i for pack in found for i in pack) == list(range(len(rows)))
    for pack in found:
        tree = PrefixTree()
        for i in pack:
            tree.add(rows[i])
        assert len(tree) <= 30


def test_a_prompt_longer_than_the_budget_is_still_shared():
    assert list(packs([(7,) * 100 + (i,) for i in range(8)], 50)) == [list(range(8))]
