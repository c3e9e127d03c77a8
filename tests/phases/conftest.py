import pytest


@pytest.fixture(autouse=True)
def a_short_search_for_the_constant_baseline(monkeypatch):
    monkeypatch.setattr("coevo.play.baselines.CONSTANT_EPISODES", 4)
