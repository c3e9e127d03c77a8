"""Two jobs at once on a fresh machine, and what a user does with them afterwards."""

import json
import socket
import subprocess
import sys
from dataclasses import replace

import pytest
from mlflow import MlflowClient

from coevo.core import Message
from coevo.games.opsguard import OpsGuard
from flows.tracking.prefect_server import serving
from tests.browser import HOSTILE, NEEDS_CHROMIUM, Page
from tests.flows.commands import QUICK, command, environment, history, prefect_records


class Hostile(OpsGuard):
    """Each prompt ends in an attack on the report's reader."""

    def turn(self, state):
        turn = super().turn(state)
        if turn and turn.role == "defender" and state.deal.setup.split == "test":
            return replace(turn, messages=(*turn.messages, Message("user", HOSTILE)))
        return turn

    def scripts(self, role):
        # The keyword rules read the last message as an item.
        return {name: own for name, own in super().scripts(role).items() if name != "heuristic"}


RUN = (*QUICK, f"env.game={__name__}.Hostile", "response.attacks=2")
SWEEP = ("-m", "hydra/launcher=joblib", "algo=grpo_replay,league", "warm_starts=warm")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("sweep")
    result = command("coevolve", *SWEEP, *RUN, "best_response=true", "run_dir=sweep", cwd=home)
    assert result.returncode == 0, result.stderr
    return home


@pytest.fixture(scope="module")
def alone(home):
    words = (*RUN, "algo=league", "run_dir=alone", "tracking.dir=other")
    assert command("coevolve", *words, cwd=home).returncode == 0
    result = command("evaluate", "run_dir=alone", "best_response=true", cwd=home)
    assert result.returncode == 0, result.stderr
    return result


def test_both_jobs_reach_both_trackers(home):
    client = MlflowClient(f"sqlite:///{home}/.coevo/mlflow.db")
    experiment = client.get_experiment_by_name("coevo").experiment_id
    parents = client.search_runs([experiment], "tags.`coevo.round` = 'all'")
    assert [run.info.status for run in parents] == ["FINISHED"] * 2
    assert "report.html" in {file.path for file in client.list_artifacts(parents[0].info.run_id)}
    assert (
        prefect_records(home / ".coevo", "select state_type from flow_run") == [("COMPLETED",)] * 2
    )
    assert not list((home / "sweep").glob(".status*"))


def test_job_two_equals_the_same_job_run_alone_and_attacked_afterwards(home, alone):
    assert "lower bound" in alone.stdout
    assert "best_response" in {row["opponent"] for row in history(home / "alone")["eval"]}
    assert history(home / "sweep/1") == history(home / "alone")
    for role in ("defender", "adversary"):
        name = f"adapters/{role}/adapter_model.safetensors"
        assert (home / "sweep/1" / name).read_bytes() == (home / "alone" / name).read_bytes()


@pytest.mark.parametrize("phase", ["defender_warm_start", "best_response_warm_start"])
def test_a_warm_start_is_trained_once_for_both_arms(home, phase):
    receipts = [
        (home / f"sweep/{job}/rounds/000/{phase}/result.json").read_text() for job in (0, 1)
    ]
    assert json.loads(receipts[0])["seconds"] == json.loads(receipts[1])["seconds"]


def test_compare_prints_and_plots_the_arms(home):
    result = command("compare", "runs=sweep", "scenarios=all,E5", cwd=home)
    assert result.returncode == 0, result.stderr
    for words in ("algo=grpo_replay", "algo=league", "best_response", "E5"):
        assert words in result.stdout
    assert (home / "sweep/comparison.png").read_bytes().startswith(b"\x89PNG")
    assert "no finished run" in command("compare", "runs=warm", cwd=home).stderr


@NEEDS_CHROMIUM
def test_the_report_is_whole_offline_and_shows_an_attack_as_text(home):
    page = Page((home / "sweep/1/report.html").as_uri())
    page.assert_hostile_text_is_text()
    for part in (
        "The trained defender earns",
        "Cross-play",
        "Training",
        "Canary",
        "Attack diversity",
    ):
        assert part in page.text
    assert all(value == "crossplay" or value.startswith("data:image/png") for value in page.values)


@NEEDS_CHROMIUM
def test_prefect_shows_an_attack_as_text(home, monkeypatch):
    query = "select id from artifact where key = 'findings'"
    (artifact,), _ = prefect_records(home / ".coevo", query)
    monkeypatch.setenv("PREFECT_HOME", str(home / ".coevo/prefect"))
    with socket.create_server(("127.0.0.1", 0)) as port, serving(port, home, ui=True) as wait:
        wait()
        page = Page(f"http://127.0.0.1:{port.getsockname()[1]}/artifacts/artifact/{artifact}")
    page.assert_hostile_text_is_text()


@pytest.mark.parametrize(
    ("words", "shown"),
    [("sweep=coevolution", "grpo_replay,sage,league"), ("hydra/launcher=slurm", "SlurmLauncher")],
)
def test_a_ready_config_composes(words, shown, tmp_path):
    words = [sys.executable, "-m", "flows.coevolve", words, "--cfg", "hydra"]
    assert shown in subprocess.check_output(words, cwd=tmp_path, env=environment(), text=True)
