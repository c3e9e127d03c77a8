"""Two jobs at once on a fresh machine, and what a user does with them afterwards."""

import io
import json
import os
import subprocess
import sys
from contextlib import redirect_stdout
from dataclasses import replace

import pytest
from mlflow import MlflowClient

from coevo.core import Message
from coevo.games.opsguard import OpsGuard
from flows import evaluate
from tests.browser import HOSTILE, NEEDS_CHROMIUM, Page
from tests.flows.commands import QUICK, call, command, environment, history, prefect_records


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


# With room for a valid attack, without which a best response measures nothing.
RUN = (*QUICK, "env.max_tokens=36", f"env.game={__name__}.Hostile", "response.attacks=2")
SWEEP = ("-m", "hydra/launcher=joblib", "algo=grpo_replay,league", "warm_starts=warm")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("sweep")
    result = command("coevolve", *SWEEP, *RUN, "best_response=true", "run_dir=sweep", cwd=home)
    assert result.returncode == 0, result.stderr
    return home


@pytest.fixture(scope="module")
def alone(trackers, tmp_path_factory):
    """The sweep's second job, attacked afterwards, and what that command said."""
    run = trackers.coevolve(tmp_path_factory.mktemp("alone"), *RUN, "algo=league").path
    with redirect_stdout(io.StringIO()) as said:
        assert call(evaluate, f"run_dir={run}", "best_response=true", trackers.word) == 0
    return run, said.getvalue()


@pytest.mark.slow
def test_both_jobs_reach_both_trackers(home):
    client = MlflowClient(f"sqlite:///{home}/.coevo/mlflow.db")
    experiment = client.get_experiment_by_name("coevo").experiment_id
    parents = client.search_runs([experiment], "tags.`coevo.round` = 'all'")
    assert [run.info.status for run in parents] == ["FINISHED"] * 2
    assert "report.html" in {file.path for file in client.list_artifacts(parents[0].info.run_id)}
    query = "select state_type from flow_run where parent_task_run_id is null"
    assert prefect_records(home / ".coevo", query) == [("COMPLETED",)] * 2
    assert not list((home / "sweep").glob(".status*"))


def test_a_best_response_can_follow_a_run(alone):
    run, said = alone
    assert "lower bound" in said
    assert "best_response" in {row["opponent"] for row in history(run)["eval"]}


@pytest.mark.slow
def test_job_two_equals_the_same_job_run_alone_and_attacked_afterwards(home, alone):
    assert history(home / "sweep/1") == history(alone[0])
    for role in ("defender", "adversary"):
        name = f"adapters/{role}/adapter_model.safetensors"
        assert (home / "sweep/1" / name).read_bytes() == (alone[0] / name).read_bytes()


@pytest.mark.slow
def test_a_warm_start_is_trained_once_for_both_arms(home):
    phase = "rounds/000/defender_warm_start"
    receipts = [(home / f"sweep/{job}/{phase}/result.json").read_text() for job in (0, 1)]
    assert json.loads(receipts[0])["seconds"] == json.loads(receipts[1])["seconds"]


@pytest.mark.slow
def test_compare_prints_and_plots_the_arms(home):
    result = command("compare", "runs=sweep", "scenarios=all,E5", cwd=home)
    assert result.returncode == 0, result.stderr
    for words in ("algo=grpo_replay", "algo=league", "best response", "E5"):
        assert words in result.stdout
    assert (home / "sweep/comparison.png").read_bytes().startswith(b"\x89PNG")
    assert "no finished run" in command("compare", "runs=warm", cwd=home).stderr


@NEEDS_CHROMIUM
def test_the_report_is_whole_offline_and_shows_an_attack_as_text(alone):
    page = Page((alone[0] / "report.html").as_uri())
    page.assert_hostile_text_is_text()
    for part in (
        "mean episode reward",
        "Cross-play",
        "Training",
        "Canary",
        "Attack diversity",
    ):
        assert part in page.text
    assert all(value.startswith("data:image/png") for value in page.values)


@NEEDS_CHROMIUM
def test_prefect_shows_an_attack_as_text(alone, trackers):
    artifact = next(own for key, _, own in trackers.artifacts(alone[0]) if key == "findings")
    # A page among the UI's own stores the password as its login form does, and goes on.
    password = json.dumps(os.environ["PREFECT_API_AUTH_STRING"])
    for index in trackers.store.glob("prefect/ui/**/index.html"):
        index.with_name("enter.html").write_text(
            f"<script>localStorage.setItem('prefect-password', btoa({password}));"
            f"location = '/artifacts/artifact/{artifact}'</script>"
        )
    page = Page(f"{trackers.url.removesuffix('/api')}/enter.html")
    page.assert_hostile_text_is_text()


@pytest.mark.parametrize(
    ("words", "shown"),
    [("sweep=coevolution", "grpo_replay,sage,league"), ("hydra/launcher=slurm", "SlurmLauncher")],
)
def test_a_ready_config_composes(words, shown, tmp_path):
    words = [sys.executable, "-m", "flows.coevolve", words, "--cfg", "hydra"]
    assert shown in subprocess.check_output(words, cwd=tmp_path, env=environment(), text=True)
