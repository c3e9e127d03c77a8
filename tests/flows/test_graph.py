"""A run called from Python, as Prefect records it, and the faults that it meets."""

import threading
from pathlib import Path

import psutil
import pytest

from coevo import UserError
from coevo.core import PassingFault
from coevo.pipeline import Outcome, Phase
from flows import evaluate
from flows.coevolve import coevolve
from tests import tiny
from tests.chat_server import Raw, chat_server
from tests.flows.commands import ROOT, TINY, call, history
from tests.flows.configs import plan

SMALL = (*TINY, "--config-dir", ROOT / "examples", "env=refunds", "algo=grpo")
SMALL += ("phases.warm_defender.steps=2", "phases.grpo.steps=4", "retry_delays=[0,0]")
DONE = ("COMPLETED", "Completed")
GRPO = "round-1-clerk_grpo"


@pytest.fixture(scope="module")
def calm(trackers, tmp_path_factory):
    return trackers.coevolve(tmp_path_factory.mktemp("graph") / "calm", *SMALL, "rounds=2")


def test_each_round_is_a_subflow(calm, trackers):
    rounds = [(f"round-{number}", *DONE, "calm") for number in range(3)]
    assert trackers.flows(calm.path) == [("calm", *DONE, None), *rounds]


def test_a_phase_s_inputs_are_the_phases_before_it(calm, trackers):
    phases = trackers.phases(calm.path)
    assert len(phases) == 7
    for place, name in enumerate(phases):
        assert phases[name] == {"state": DONE, "tries": 1, "reads": set(list(phases)[:place])}


def test_the_caller_gets_the_run(calm):
    assert [row["round"] for row in calm.results.history] == [0, 1, 2]
    assert calm.adapter("clerk") == calm.path / "rounds/002/clerk_grpo/adapter"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["rounds=-1"], "rounds: Input should be greater"),
        (["seeed=1"], "Could not override 'seeed'"),
        (["+env.api_key=made-up"], "looks like a key"),
        (["sweep=seeds"], "for the command line"),
        (["-m", "seed=0,1"], "for the command line"),
        (["--config-dir", "absent"], "not a folder"),
        ("env=duel", "give a list of words"),
    ],
)
def test_a_mistake_is_raised_before_anything_is_stored(words, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match=message):
        coevolve(words)
    assert not list(tmp_path.iterdir())


def test_another_scale_does_not_resume_a_run(calm):
    with pytest.raises(UserError, match="scale: was smoke, now laptop"):
        plan("scale=laptop", f"run_dir={calm.path}")
    same = ("scale=smoke", "launch=ddp", "hydra/launcher=joblib", f"run_dir={calm.path}")
    assert plan(*same).settings.rounds == 2
    (notice,) = plan(*SMALL, "rounds=2", f"run_dir={calm.path}").notices
    assert "win over" not in notice


def faulty(monkeypatch, *faults):
    """Raises each in turn, after the second step of round 1."""
    waiting = list(faults)

    def step(tracker, job, step):
        if waiting and (job.round, step.step) == (1, 2):
            raise waiting.pop(0)

    monkeypatch.setattr("flows.tracking.mlflow_tracker.MlflowTracker.step", step)


def test_a_transient_error_is_retried_from_the_checkpoint(
    calm, trackers, tmp_path, monkeypatch, capsys
):
    faulty(monkeypatch, PassingFault("the server is down"), PassingFault("it still is"))
    run = trackers.coevolve(tmp_path, *SMALL)
    said = capsys.readouterr().out
    assert said.count("Trying again in 0 s") == said.count("clerk_grpo went on from step 1") == 2
    assert [trackers.phases(tmp_path)[GRPO][key] for key in ("state", "tries")] == [DONE, 3]
    undisturbed = calm.path / "rounds/001/clerk_grpo/adapter"
    assert tiny.weights(run.adapter("clerk")).equal(tiny.weights(undisturbed))


def test_retries_end(trackers, tmp_path, monkeypatch):
    faulty(monkeypatch, *[PassingFault("its cause")] * 9)
    with pytest.raises(PassingFault, match="its cause"):
        trackers.coevolve(tmp_path, *SMALL)
    assert trackers.phases(tmp_path)[GRPO]["tries"] == 3
    assert [flow[1] for flow in trackers.flows(tmp_path)] == ["FAILED", "COMPLETED", "FAILED"]


def test_an_endpoint_that_is_down_is_retried_and_a_mistake_is_not(trackers, tmp_path, monkeypatch):
    """The first try meets the outage. The second trains, until it meets the mistake."""
    faulty(monkeypatch, UserError("its cause"))
    down = threading.Event()

    def answer(messages):
        if not down.is_set() and (tmp_path / "rounds/000/validation").is_dir():
            down.set()
            return Raw(503)
        return "lost"

    with chat_server(answer) as cheat:
        served = f"+players.cheat={{url: '{cheat.url}', model: m, retries: 0}}"
        with pytest.raises(UserError, match="its cause"):
            trackers.coevolve(tmp_path, *SMALL, served)
    assert trackers.phases(tmp_path)[GRPO]["tries"] == 2


class Gate(Phase):
    def run(self, context):
        return Outcome("halted", note="far enough")


def test_a_gate_that_halts_shows_as_halted(trackers, tmp_path):
    gate = f"+phases.gate={{_target_: {__name__}.Gate, kind: gate}}"
    run = trackers.coevolve(tmp_path, *SMALL, gate, "algo.round.0.phase=gate", "rounds=2")
    assert (run.results.status, len(run.results.history)) == ("halted", 1)
    halted = ("FAILED", "Halted")
    assert [flow[1:3] for flow in trackers.flows(tmp_path)] == [halted, DONE, halted]
    phases = trackers.phases(tmp_path)
    assert [phases["round-1-clerk_gate"][key] for key in ("state", "tries")] == [halted, 1]
    assert phases["round-0-evaluation"]["reads"] == {
        "round-0-clerk_warm_start",
        "round-0-validation",
    }


def test_an_evaluation_on_validation_is_logged_and_not_saved(calm, trackers):
    before, own = history(calm.path), ("--config-dir", ROOT / "examples", trackers.word)
    words = (f"run_dir={calm.path}", "phases.evaluation.split=validation")
    assert call(evaluate, *own, *words) == 0
    assert history(calm.path) == before
    parent = trackers.mlflow(calm.path)[1]["calm"]
    assert "eval_validation/clerk/trained/scripted/all/reward" in parent.data.metrics
    assert parent.info.status == "FINISHED"


@pytest.mark.slow
def test_a_run_outlasts_its_prefect_server(calm, tmp_path, monkeypatch, capsys):
    for name in ("PREFECT_API_URL", "PREFECT_HOME"):
        monkeypatch.delenv(name)

    from prefect.settings import PREFECT_CLIENT_MAX_RETRIES, temporary_settings

    def step(tracker, job, step):
        for child in psutil.Process().children():
            home = child.environ().get("PREFECT_HOME", "") if child.status() != "zombie" else ""
            if job.round == 1 and Path(home).is_relative_to(tmp_path):
                child.kill()

    monkeypatch.setattr("flows.tracking.mlflow_tracker.MlflowTracker.step", step)
    words = (*SMALL, "rounds=2", f"run_dir={tmp_path}/run", f"tracking.dir={tmp_path}/own")
    with temporary_settings({PREFECT_CLIENT_MAX_RETRIES: 0}):
        run = coevolve(list(map(str, words)))
    assert capsys.readouterr().out.count("Prefect's server has failed") == 1
    assert run.results == calm.results
