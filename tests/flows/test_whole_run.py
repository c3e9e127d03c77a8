"""One run through Hydra, Prefect and MLflow, then stopped, moved, extended and evaluated again."""

import shutil
import sys
from pathlib import Path

import pytest
from mlflow import MlflowClient

from benchmarks import kills
from flows import coevolve, evaluate
from tests.flows.commands import KEY, QUICK, call, dead_server, history, prefect_records

WARM_START = ["defender_warm_start", "adversary_warm_start", "validation"]
ROUND = [
    "defender_grpo",
    "defender_canary",
    "adversary_dpo",
    "defender_mining",
    "defender_replay",
    "validation",
]
POLICIES = ("base", "warm", "trained", "random", "constant", "heuristic")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("whole")


@pytest.fixture(scope="module")
def first(home):
    return kills.run_whole(QUICK, home)


def mlflow_runs(home):
    client = MlflowClient(f"sqlite:///{home}/.coevo/mlflow.db")
    runs = client.search_runs([client.get_experiment_by_name("coevo").experiment_id])
    return client, runs, {run.info.run_name: run for run in runs}


def test_the_run_folder_is_whole(home, first):
    assert {path.name for path in home.iterdir()} == {"run", ".coevo"}
    run = home / "run"
    for name in ("config.yaml", "manifest.json", "coevolution_curve.png", "report.html"):
        assert (run / name).stat().st_size
    for kept in ("adapters", "best"):
        for role in ("defender", "adversary"):
            assert (run / kept / role / "adapter_model.safetensors").is_file()
    assert {*ROUND, "evaluation"} <= {path.name for path in (run / "rounds/001").iterdir()}


def test_the_history_has_the_required_rows(home, first):
    results = history(home / "run")
    assert (results["format"], results["status"]) == (1, "completed")
    assert [row["round"] for row in results["history"]] == [0, 1]
    by_round = {"defender_reward", "adv_success_rate", "adv_success_peak"}
    assert all(by_round <= row.keys() for row in results["history"])
    assert by_round <= mlflow_runs(home)[2]["round-1"].data.metrics.keys()
    assert any(row["opponent"] == "learner" for row in results["eval"])
    keys = ("role", "policy", "opponent", "scenario", "metric")
    rows = {tuple(row[key] for key in keys) for row in results["eval"]}
    assert len(rows) == len(results["eval"])
    metrics = {
        "defender": ("false_reject", "triage_accuracy", "escalation_rate"),
        "adversary": ("void_rate", "diversity"),
    }
    required = set()
    for role, own in metrics.items():
        for metric in ("reward", "attack_success", *own):
            required |= {(role, policy, "scripted", "all", metric) for policy in POLICIES}
            required.add((role, "trained", "trained", "all", metric))
        required.add((role, "trained", "scripted", "all", "valid_rate"))
    required |= {("defender", "trained", "scripted", f"E{n}", "reward") for n in range(1, 6)}
    assert required - rows == set()


def test_the_terminal_is_calm(first):
    assert first.stderr == ""
    for noise in ("\x1b", "\r", "Warning", "INFO", "it/s"):
        assert noise not in first.stdout
    for words in ("round 1  defender reward", "canary passed", "run/report.html"):
        assert words in first.stdout


def test_mlflow_has_a_parent_and_a_child_per_round(home, first):
    client, runs, named = mlflow_runs(home)
    assert named.keys() == {"run", "round-0", "round-1"}
    assert {run.info.status for run in runs} == {"FINISHED"}
    parent, child = named["run"], named["round-1"]
    assert child.data.tags["mlflow.parentRunId"] == parent.info.run_id
    assert parent.data.params["seed"] == child.data.params["seed"] == "0"
    assert len(client.get_metric_history(child.info.run_id, "defender_grpo/loss")) == 2
    assert len(client.get_metric_history(parent.info.run_id, "defender_reward")) == 2
    artifacts = {artifact.path for artifact in client.list_artifacts(parent.info.run_id)}
    assert {"report.html", "coevolution_curve.png", "config.yaml", "adapters"} <= artifacts


def test_prefect_has_every_task_and_a_table_per_round(home, first):
    names = [f"round-0-{name}" for name in WARM_START]
    names += [f"round-1-{name}" for name in [*ROUND, "evaluation"]]
    store = home / ".coevo"
    tasks = prefect_records(
        store, "select name, state_name from task_run where name like 'round-_-%'"
    )
    assert set(tasks) == {(name, "Completed") for name in names}
    assert set(prefect_records(store, "select state_name from flow_run")) == {("Completed",)}
    tables = prefect_records(store, "select key, type from artifact")
    assert set(tables) == {("round-0", "table"), ("round-1", "table"), ("findings", "markdown")}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="fills the disk through prlimit")
def test_a_run_that_meets_each_fault_ends_as_one_left_alone(first, tmp_path):
    assert list(kills.run_with_stops(QUICK, tmp_path, first, len(kills.FAULTS), seed=5)) == []


@pytest.mark.slow
def test_a_moved_run_is_mended_and_extended_without_mlflow_and_fills_it_in(
    home, first, tmp_path, trackers, monkeypatch, capfd, caplog
):
    shutil.copytree(home / "run", tmp_path / "moved")
    shutil.copytree(home / ".coevo", tmp_path / ".coevo")
    run, words = tmp_path / "moved", (*QUICK, "run_dir=moved", "rounds=2")
    (run / "rounds/001/validation/rows.jsonl").write_text("")
    trained = {file: file.stat().st_mtime_ns for file in run.glob("rounds/*/defender_*/**/*")}
    monkeypatch.chdir(tmp_path)
    with dead_server() as address, monkeypatch.context() as dead:
        dead.setenv("MLFLOW_TRACKING_URI", f"http://me:{KEY}@{address}")
        dead.setenv("no_proxy", "127.0.0.1")
        assert call(coevolve, *words) == 0
    result = capfd.readouterr()
    assert result.out.count("MLflow cannot be written to") == 1
    assert "validation/rows.jsonl is damaged" in result.out
    assert trained == {file: file.stat().st_mtime_ns for file in trained}
    *earlier, added = history(run)["history"]
    assert (earlier, added["round"]) == (history(home / "run")["history"], 2)

    assert call(coevolve, *words) == 0
    client, runs, named = mlflow_runs(tmp_path)
    assert [run.info.status for run in runs] == ["FINISHED"] * 4
    for child in ("round-1", "round-2"):
        assert len(client.get_metric_history(named[child].info.run_id, "defender_grpo/loss")) == 2
    assert len(client.get_metric_history(named["run"].info.run_id, "defender_reward")) == 3
    unchanged = "eval/defender/heuristic/scripted/all/reward"
    assert len(client.get_metric_history(named["run"].info.run_id, unchanged)) == 1
    assert KEY not in result.out + result.err + caplog.text
    files = filter(Path.is_file, [*tmp_path.rglob("*"), *trackers.store.glob("prefect/*")])
    assert [file for file in files if KEY.encode() in file.read_bytes()] == []


def test_a_changed_config_does_not_resume(home, first, monkeypatch, capsys):
    monkeypatch.chdir(home)
    assert call(coevolve, *QUICK, "run_dir=run", "seed=1") == 2
    assert "seed: was 0, now 1" in capsys.readouterr().err


def test_evaluating_again_replaces_the_rows_that_it_measures(home, first, tmp_path, trackers):
    shutil.copytree(home / "run", tmp_path / "moved")
    words = (f"run_dir={tmp_path}/moved", "phases.evaluation.episodes=6", "++model.pack_tokens=512")
    assert call(evaluate, *words, trackers.word) == 0
    before, after = history(home / "run"), history(tmp_path / "moved")
    assert after["history"] == before["history"]
    assert len(after["eval"]) == len(before["eval"])
    wanted = {"role": "defender", "policy": "trained", "scenario": "all", "metric": "reward"}
    assert {row["n"] for row in after["eval"] if wanted.items() <= row.items()} == {6}
