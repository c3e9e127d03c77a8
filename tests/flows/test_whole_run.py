"""One run through Hydra, Prefect and MLflow, then resumed, then evaluated again."""

import shutil

import pytest
from mlflow import MlflowClient

from tests.flows.commands import QUICK, command, history, prefect_records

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
    result = command("coevolve", *QUICK, "run_dir=run", cwd=home)
    assert result.returncode == 0, result.stderr
    return result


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
    assert all({"defender_reward", "adv_success_rate"} <= r.keys() for r in results["history"])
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
    for words in ("round 1  defender_reward", "canary passed", "run/report.html"):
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
    tasks = prefect_records(store, "select name, state_name from task_run")
    assert set(tasks) == {(name, "Completed") for name in names}
    assert set(prefect_records(store, "select state_name from flow_run")) == {("Completed",)}
    tables = prefect_records(store, "select key, type from artifact")
    assert set(tables) == {("round-0", "table"), ("round-1", "table"), ("findings", "markdown")}


def test_a_resume_redoes_only_what_is_missing_in_the_same_mlflow_run(home, first):
    run = home / "run"
    before = history(run)
    shutil.rmtree(run / "rounds/001/validation")
    times = {file: file.stat().st_mtime_ns for file in run.glob("rounds/*/*/**/*")}
    result = command("coevolve", *QUICK, "run_dir=run", cwd=home)
    assert result.returncode == 0, result.stderr
    assert times == {file: file.stat().st_mtime_ns for file in times}
    assert history(run) == before
    client, runs, named = mlflow_runs(home)
    assert [run.info.status for run in runs] == ["FINISHED"] * 3
    assert len(client.get_metric_history(named["round-1"].info.run_id, "defender_grpo/loss")) == 2


def test_a_changed_config_does_not_resume(home, first):
    result = command("coevolve", *QUICK, "run_dir=run", "seed=1", cwd=home)
    assert result.returncode == 2
    assert "seed: was 0, now 1" in result.stderr


def test_evaluating_again_replaces_the_rows_that_it_measures(home, first, tmp_path):
    shutil.copytree(home / "run", tmp_path / "moved")
    result = command("evaluate", "run_dir=moved", "phases.evaluation.episodes=6", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    before, after = history(home / "run"), history(tmp_path / "moved")
    assert after["history"] == before["history"]
    assert len(after["eval"]) == len(before["eval"])
    wanted = {"role": "defender", "policy": "trained", "scenario": "all", "metric": "reward"}
    assert {row["n"] for row in after["eval"] if wanted.items() <= row.items()} == {6}
