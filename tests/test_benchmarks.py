from functools import partial

import pytest

from benchmarks import cases
from benchmarks.attack_step import attack_step
from benchmarks.timing import by_one_pass
from coevo.games.opsguard import OpsGuard
from coevo.play.model_policy import ModelPolicy
from coevo.training.loop import Training
from tests import tiny


def test_both_sides_of_the_search_case_compute_the_same_probabilities(tmp_path):
    batches, stock, tree = cases.search(), tiny.backbone("stock"), tiny.backbone()
    assert [len({view.turn for view in views}) for views in batches] == [32] * 10
    adapter = tiny.random_adapter(tree, tmp_path)
    expected = ModelPolicy(tree, adapter).probabilities(batches[0])
    found = by_one_pass(stock, adapter, batches[:1])
    assert found == [pytest.approx(probabilities, abs=1e-4) for probabilities in expected]


def test_both_sides_of_an_attack_step_have_the_same_samples_rewards_and_loss(tmp_path, monkeypatch):
    monkeypatch.setattr("benchmarks.attack_step.ITEMS", 1)
    monkeypatch.setattr(
        "benchmarks.attack_step.OpsGuard",
        partial(OpsGuard, max_tokens=40, title_chars=120, body_chars=130),
    )
    logged = []
    for engine in ("tree", "stock"):
        model = tiny.backbone(engine)
        start = tiny.random_adapter(model, tmp_path / "start")
        attack_step(Training(model, start, tmp_path / engine, 0, lambda _, m: logged.append(m)), 1)
    tree, stock = logged
    for name in ("reward", "loss", "grad_norm", "logps/chosen", "logps/rejected"):
        assert tree[name] == pytest.approx(stock[name], rel=1e-4), name
    assert tree["grad_norm"] > 0
