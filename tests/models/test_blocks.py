from hypothesis import given, settings
from hypothesis import strategies as st

from coevo.models.blocks import blocks
from coevo.models.tree import PrefixTree

ROWS = st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=50), min_size=1, max_size=8)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(ROWS, st.floats(0, 0.99), st.sampled_from([0, 100, 10**6]))
def test_each_new_node_sees_its_ancestors_and_nothing_else(rows, known, overhead):
    tree = PrefixTree()
    for row in rows:
        tree.add(tuple(row))
    start = int(known * len(tree))
    seen = [
        block.keys[sees].tolist()
        for block in blocks(tree, start, overhead)
        for sees in block.sees_QK
    ]
    assert seen == [tree.path(node) for node in range(start, len(tree))]
