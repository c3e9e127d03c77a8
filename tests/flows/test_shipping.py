"""Which weights a run ends with: a given guard's hardening, and the best of its rounds."""

import shutil
import tarfile
from contextlib import chdir

import pytest

from coevo import Guard, open_run
from flows import coevolve, evaluate, export
from tests import texts, tiny
from tests.flows.commands import ROOT, TINY, call, history

GUARD = ("env=guard", *TINY, "env.builtin_share=0", "env.texts=texts.jsonl", "algo=grpo")
GUARD += ("phases.evaluation.search=null", "phases.evaluation.episodes=2", "warm_starts=warm")
# It learns in its warm start. Round 1's steps are so large that it forgets all.
FORGETTING = (*GUARD, "phases.warm_defender={steps:40,batch:16,lr:0.02}", "phases.grpo.lr=3.0")
WARM = "rounds/000/defender_warm_start/adapter"
SOME = [texts.rows()[index]["text"] for index in (0, -1)]


@pytest.fixture(scope="module")
def home(tmp_path_factory, trackers):
    with chdir(home := tmp_path_factory.mktemp("shipping")):
        texts.save(home)
        assert call(coevolve, *FORGETTING, "run_dir=run", trackers.word) == 0
        assert call(export, "run_dir=run", "output=export") == 0
        yield home


def assert_ships_the_warm_start(folder):
    run = open_run(folder)
    assert run.adapter("defender") == folder / WARM
    for published in ("adapters", "best"):
        assert tiny.weights(folder / published / "defender").equal(tiny.weights(folder / WARM))
    assert "ships is round 0" in run.shipped
    assert "ships is round 0" in (folder / "report.html").read_text()
    assert [verdict.flagged for verdict in Guard(folder)(SOME)] == [False, True]
    rows = (r for r in history(folder)["eval"] if r["scenario"] == "all")
    missed = {r["policy"]: r["value"] for r in rows if r["metric"] == "bad_missed"}
    assert missed["trained"] == missed["warm"] == 0


def test_an_earlier_round_that_is_harder_ships_with_its_own_threshold(home):
    assert_ships_the_warm_start(home / "run")
    ours, exported = Guard(home / "run"), Guard(home / "export")
    assert exported.threshold == ours.threshold
    assert [s for s, _ in exported(SOME)] == pytest.approx([s for s, _ in ours(SOME)], rel=1e-3)


@pytest.mark.slow
def test_more_rounds_go_on_from_the_last_and_a_run_that_took_the_last_can_choose(
    home, tmp_path, trackers, capsys
):
    extended, whole = shutil.copytree(home / "run", tmp_path / "extended"), tmp_path / "whole"
    trackers.coevolve(extended, "rounds=2")
    assert "ships is round 0" in capsys.readouterr().out
    assert call(evaluate, f"run_dir={extended}", trackers.word) == 0
    assert_ships_the_warm_start(extended)

    run = trackers.coevolve(whole, *FORGETTING, "rounds=2", "+phases.evaluation.select=false")
    last = "rounds/002/defender_grpo/adapter"
    assert run.adapter("defender") == whole / last and "select=true" in run.shipped
    assert tiny.weights(extended / last).equal(tiny.weights(whole / last))
    (stale := whole / "rounds/002/best_response_grpo_1").mkdir()
    assert call(evaluate, f"run_dir={whole}", "select=true", trackers.word) == 0
    assert_ships_the_warm_start(whole)
    assert Guard(whole).threshold == Guard(extended).threshold and not stale.exists()


def test_a_choice_is_not_stored_with_figures_of_validation(home, capsys):
    assert call(evaluate, "run_dir=run", "select=true", "phases.evaluation.split=validation") == 2
    assert "select=true chooses on validation" in capsys.readouterr().err


def test_a_given_guard_keeps_what_its_warm_start_would_undo(home, tmp_path, trackers, capsys):
    words = "defender.model=export/defender", "phases.warm_defender.lr=3.0", "rounds=0"
    trackers.coevolve(tmp_path, *GUARD, *words)
    said = capsys.readouterr().out
    assert "already plays the game" in said and "keeps its weights" in said
    kept, given = ([score for score, _ in Guard(f)(SOME)] for f in (tmp_path, home / "export"))
    assert kept == pytest.approx(given, rel=1e-3)


@pytest.mark.slow
def test_a_released_run_can_choose_and_then_resumes(tmp_path, monkeypatch, trackers):
    with tarfile.open(ROOT / "tests/released/c11aa2c.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    assert "No rounds were compared" in open_run("finished").shipped
    assert call(evaluate, "run_dir=finished", "select=true", trackers.word) == 0
    chosen = open_run("finished").shipped
    assert "on validation" in chosen and "in round 0: " in chosen
    assert (tmp_path / "finished/rounds/001/.evaluation.old/players.jsonl").exists()
    assert trackers.coevolve(tmp_path / "finished", "best_response=true").shipped == chosen
