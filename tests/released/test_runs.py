"""The runs of OpsGuard and the export that the first release, c11aa2c, stored."""

import json
import shutil
import tarfile
from pathlib import Path

import pytest
import yaml
from peft import PeftModel

from coevo import UserError, open_run
from coevo.models.loading import load_base
from flows import compare, evaluate, export, triage
from tests import tiny
from tests.flows.commands import call, history
from tests.flows.configs import plan

# What started them. A later default must not change what these words resume.
WORDS = (
    *("model=tiny", "scale=smoke", "env.max_tokens=6", "env.issues=issues.jsonl"),
    *("phases.warm_defender.steps=2", "phases.warm_adversary.steps=2", "phases.grpo.steps=6"),
    *("+judge.episodes=60", "+phases.canary.threshold=0.5", "response.attacks=2"),
)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).with_name("c11aa2c.tar.gz")) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def commits(run):
    return {path: path.read_bytes() for path in run.glob("rounds/*/[!.]*/result.json")}


def figures(run):
    keys = ("role", "policy", "opponent", "scenario", "metric")
    return {tuple(row[key] for key in keys): row for row in history(run)["eval"]}


def test_it_opens(home):
    run = open_run("finished")
    assert (run.results.status, run.config["seed"]) == ("completed", 0)
    assert len(run.results.eval) == len(figures(home / "finished")) > 100
    assert tiny.weights(run.adapter("defender")).equal(tiny.weights(run.path / "adapters/defender"))
    with pytest.raises(UserError, match="has not finished"):
        open_run("killed")


def test_it_is_compared_with_a_run_of_today_as_one_more_seed(home, capsys):
    today = plan("run_dir=finished").config | {"seed": 1}
    today["phases"]["grpo"]["terms"] = plan(*WORDS).config["phases"]["grpo"]["terms"]
    config = shutil.copytree(home / "finished", home / "today") / "config.yaml"
    config.write_text(yaml.safe_dump(today))
    assert call(compare, "runs=.") == 0
    assert "all runs" in capsys.readouterr().out


def test_it_triages_as_it_did(home):
    assert call(triage, "run_dir=finished", "input=issues.jsonl", "output=now.jsonl") == 0
    now, then = ((home / name).read_text().splitlines() for name in ("now.jsonl", "advice.jsonl"))
    for found, expected in zip(map(json.loads, now), map(json.loads, then), strict=True):
        assert found == pytest.approx(expected, abs=1e-3)


def test_it_exports_what_it_did_and_its_export_loads(home):
    then = shutil.copytree(home / "export", home / "then")
    assert call(export, "run_dir=finished", "output=export") == 0
    for role in ("defender", "adversary"):
        assert tiny.weights(home / "export" / role).equal(tiny.weights(then / role))
        assert PeftModel.from_pretrained(load_base(tiny.TINY)[0], then / role).peft_config


def test_it_evaluates_to_the_same_figures_and_logs_to_both_trackers(home, trackers):
    run = home / "finished"
    before = figures(run)
    assert call(evaluate, "run_dir=finished", trackers.word) == 0
    after = figures(run)
    assert (run / "rounds/001/reevaluation.jsonl").read_text().count("\n") >= len(before)
    for key, row in before.items():
        assert after[key] == pytest.approx({"budget": None, **row}, abs=1e-3), key
    assert trackers.flows(run) == [("finished", "COMPLETED", "Completed", None)]
    assert list(trackers.phases(run)) == ["round-1-evaluation"]
    parent = trackers.mlflow(run)[1]["finished"]
    assert parent.info.status == "FINISHED"
    assert "eval/defender/trained/scripted/all/reward" in parent.data.metrics


@pytest.mark.slow
def test_its_own_command_keeps_what_it_stored_and_more_rounds_extend_it(home, trackers):
    run = home / "finished"
    before, rounds = commits(run), history(run)["history"]
    stored = figures(run)
    trackers.coevolve(run, *WORDS, "best_response=true")
    # This model writes no valid attack, so the new best response measures nothing.
    (new,) = commits(run).keys() - before
    assert "measured nothing" in new.read_text() and new.parent.name.startswith("best_response")
    assert {key: row["value"] for key, row in figures(run).items()} == {
        key: row["value"] for key, row in stored.items()
    }
    extended = trackers.coevolve(run, "rounds=2").results
    assert before.items() < commits(run).items()
    assert extended.history[:2] == rounds and extended.history[2]["round"] == 2
    assert (run / "rounds/002/defender_grpo/steps.jsonl").read_text().count("\n") == 6


@pytest.mark.slow
def test_a_killed_run_goes_on_from_its_checkpoint(home, trackers, capsys):
    run = home / "killed"
    before = commits(run)
    assert trackers.coevolve(run, *WORDS).results.status == "completed"
    assert "defender_grpo went on from step 1" in capsys.readouterr().out
    assert before.items() < commits(run).items()
    assert yaml.safe_load((run / "config.yaml").read_text())["env"]["constrained"] is False
    start, ours, theirs = (
        tiny.weights(home / folder / "adapter", "lora_B")
        for folder in (
            "killed/rounds/000/defender_warm_start",
            "killed/rounds/001/defender_grpo",
            "finished/rounds/001/defender_grpo",
        )
    )
    assert tiny.relative_error(ours - start, theirs - start) < 0.03


def test_what_it_stored_wins_over_later_defaults(home):
    (home / "later/recipe/opsguard").mkdir(parents=True)
    (home / "later/recipe/opsguard/smoke.yaml").write_text(
        "# @package _global_\nrounds: 9\nenv: {queue_length: 8}\nphases: {replay: {steps: 77}}\n"
    )
    later = ("--config-dir", "later", *WORDS)
    assert plan(*later).settings.rounds == 9
    stored = plan("run_dir=killed").settings
    assert (stored.rounds, stored.env.queue_length, stored.phases["replay"].steps) == (1, 6, 2)
    resumed = plan(*later, "run_dir=killed")
    assert resumed.settings == stored
    assert "win over this command's defaults: rounds=1" in resumed.notices[0]


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("seed=1", "seed: was 0, now 1"),
        ("rounds=0", "rounds: was 1, now 0"),
        ("+phases.grpo.beta=0.5", "phases.grpo.beta: was 0.0, now 0.5"),
        ("+phases.grpo={steps:3}", "phases.grpo.steps: was 6, now 3"),
        ("algo.round.0.opponent=scripted", "algo.round: was"),
        ("lora.depth=1", "lora.depth: was 0.66, now 1.0"),
        ("env.constrained=false", "env.constrained was removed"),
        ("phases.replay.doubt=0", "write phases.replay.label_smoothing instead"),
        ("scale=laptop", "scale: was smoke, now laptop"),
        ("env=duel", "env.name: was opsguard, now duel"),
        ("algo=league", "algo.name: was sage, now league"),
        ("judge=none", "judge.name: was classifier, now none"),
        ("model=smollm2-135m", "model.tiny: was True, now False"),
        ("+phases.grpo.stepz=1", "phases.grpo.stepz: there is no such setting"),
        ("+stepz=1", "stepz: there is no such setting"),
    ],
)
def test_a_typed_change_is_refused(word, message, trackers):
    with pytest.raises(UserError) as refusal:
        trackers.coevolve("killed", word, "dry_run=true")
    assert message in str(refusal.value)
