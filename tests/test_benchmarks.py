import pytest

from benchmarks import cases
from benchmarks.timing import by_one_pass
from coevo.play.model_policy import ModelPolicy
from tests import tiny


def test_both_sides_of_the_search_case_compute_the_same_probabilities(tmp_path):
    batches, stock, tree = cases.search(), tiny.backbone("stock"), tiny.backbone()
    assert [len({view.turn for view in views}) for views in batches] == [32] * 10
    adapter = tiny.random_adapter(tree, tmp_path)
    expected = ModelPolicy(tree, adapter).probabilities(batches[0])
    found = by_one_pass(stock, adapter, batches[:1])
    assert found == [pytest.approx(probabilities, abs=1e-4) for probabilities in expected]
