"""A sweep whose first job has a bad judge, tracked on the servers that `make ui` starts."""

import json
import subprocess
import sys
from urllib.request import Request, urlopen

import httpx
import pytest
from mlflow import MlflowClient

from tests.flows.accounts import NEEDS_ROOT, status_for_another_user
from tests.flows.commands import TINY, command, environment, free_port, history, prefect_records
from tests.flows.trackers import login

pytestmark = pytest.mark.slow

SWEEP = (
    "-m",
    *TINY,
    "env.game=tests.flows.blind_judge.BlindJudge",
    "judge=classifier,none",
    "phases.warm_adversary.steps=1",
    "env.max_tokens=6",
)


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    home = tmp_path_factory.mktemp("servers")
    mlflow, prefect = free_port(), free_port()
    ports = [f"--mlflow-port={mlflow}", f"--prefect-port={prefect}"]
    with subprocess.Popen(
        [sys.executable, "-m", "flows.ui", *ports],
        cwd=home,
        env=environment(),
        stdout=subprocess.PIPE,
        text=True,
    ) as ui:
        try:
            assert any(line.startswith("Prefect ") for line in ui.stdout)
            yield home / ".coevo", f"http://127.0.0.1:{mlflow}", f"http://127.0.0.1:{prefect}"
        finally:
            ui.terminate()
            ui.communicate(timeout=60)


@pytest.fixture(scope="module")
def sweep(tmp_path_factory, servers):
    home = tmp_path_factory.mktemp("sweep")
    _, mlflow, prefect = servers
    named = {"MLFLOW_TRACKING_URI": mlflow, "PREFECT_API_URL": f"{prefect}/api"}
    result = command("coevolve", *SWEEP, cwd=home, **named)
    assert result.returncode == 3, result.stderr
    (folder,) = (home / "multirun").iterdir()
    return result, folder


def test_a_bad_judge_halts_the_run_which_keeps_the_last_good_adapters(sweep):
    result, folder = sweep
    run = folder / "0"
    assert "Halted in round 1 by defender_canary" in result.stdout
    assert history(run)["status"] == "halted"
    assert history(run)["eval"]
    assert "defender_canary halted the run" in (run / "report.html").read_text()
    assert not (run / "rounds/001/adversary_dpo").exists()
    kept, warm, untrusted = (
        (run / adapter / "adapter_model.safetensors").read_bytes()
        for adapter in (
            "adapters/defender",
            "rounds/000/defender_warm_start/adapter",
            "rounds/001/defender_grpo/adapter",
        )
    )
    assert kept == warm != untrusted


def test_the_sweep_goes_on_and_no_judge_is_a_skip_not_a_pass(sweep):
    result, folder = sweep
    assert history(folder / "1")["status"] == "completed"
    assert "canary skipped" in result.stdout
    assert "canary passed" not in result.stdout


def test_the_named_servers_get_the_records(sweep, servers):
    store, mlflow, _ = servers
    home = sweep[1].parents[1]
    assert not list(home.glob("**/*.db"))
    client = MlflowClient(mlflow)
    experiment = client.get_experiment_by_name("coevo").experiment_id
    parents = client.search_runs([experiment], "tags.`coevo.round` = 'all'")
    assert sorted(run.data.tags["coevo.status"] for run in parents) == ["completed", "halted"]
    for parent in parents:
        assert "report.html" in {item.path for item in client.list_artifacts(parent.info.run_id)}
    flows = prefect_records(
        store, "select state_name from flow_run where parent_task_run_id is null"
    )
    assert sorted(flows) == [("Completed",), ("Halted",)]
    phases = prefect_records(store, "select state_name from task_run where name like 'round-_-%'")
    assert sorted(phases) == [("Completed",)] * (5 + 10) + [("Halted",)]


def test_both_uis_are_served_without_analytics(servers):
    _, mlflow, prefect = servers
    for address in (mlflow, prefect):
        with urlopen(address) as page:
            assert b"<html" in page.read()
    with urlopen(Request(f"{prefect}/api/admin/settings", headers=login(prefect))) as settings:
        assert json.load(settings)["server"]["analytics_enabled"] is False
    with urlopen(f"{mlflow}/ajax-api/3.0/mlflow/ui-telemetry") as settings:
        assert json.load(settings)["disable_ui_telemetry"] is True


def test_prefect_needs_its_password(servers):
    assert httpx.post(f"{servers[2]}/api/flows/count", trust_env=False).status_code == 401


@NEEDS_ROOT
def test_mlflow_serves_no_other_user(servers):
    assert status_for_another_user(servers[1]) == 403
