"""Two real workers on a CPU, against one process."""

import os
import signal
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest

from coevo.config.settings import RunSettings
from coevo.core import PassingFault, UserError
from coevo.metrics.rows import Row
from coevo.runs.records import read_records
from coevo.runs.results import ROWS
from tests import tiny
from tests.flows.commands import QUICK, ROOT, TINY, environment
from tests.flows.configs import settings
from tests.launch.runs import assert_same_updates, run

DEEPSPEED = pytest.mark.skipif(not find_spec("deepspeed"), reason="needs the extra deepspeed")
SLOW = pytest.mark.slow
ZERO2, ZERO3 = (pytest.param(name, marks=[DEEPSPEED, SLOW]) for name in ("zero2", "zero3"))
SAGE = (*QUICK, "+phases.grpo.centre=0.5", "+phases.grpo.beta=0.1", "+phases.grpo.validate_every=1")
# A random model writes no valid attack on OpsGuard. Here it does, and its opponent moves mid-step.
PASSWORD = (
    *TINY,
    "phases.grpo.groups=sampled",
    "+phases.grpo.completions=4",
    "+phases.grpo.lookahead=1",
    "+phases.grpo.accumulate=2",
    "phases.dpo.positions=4",
    "+phases.mining.scripted_share=0.5",
)
TOY_KINDS = ("grpo", "dpo", "mining")


def toy(game="tests.tiny.Password", engine="tree", **env):
    config = settings(*PASSWORD).model_dump()
    steps = [("grpo", "guard"), ("grpo", "intruder"), ("dpo", "intruder"), ("mining", "guard")]
    rounds = [{"phase": phase, "role": role, "opponent": "trained"} for phase, role in steps]
    return RunSettings.model_validate(
        config
        | {
            "engine": engine,
            "env": {"name": "toy", "game": game, "defender": "guard", **env},
            "algo": {"name": "toy", "warm_start": [], "round": rounds},
            "judge": {"name": "none"},
        }
    )


def assert_same_rows(ours, theirs):
    rows = (read_records(result.folder / ROWS, Row) for result in (ours, theirs))
    for found, expected in zip(*rows, strict=True):
        assert (found.metric, found.n) == (expected.metric, expected.n)
        assert found.value == pytest.approx(expected.value)


@pytest.fixture(scope="module")
def sage(tmp_path_factory):
    return run(settings(*SAGE), "single", tmp_path_factory.mktemp("sage"))


@pytest.fixture(scope="module")
def password(tmp_path_factory):
    return run(toy(), "single", tmp_path_factory.mktemp("toy"), kinds=TOY_KINDS)


@SLOW
@pytest.mark.parametrize("launch", ["ddp", ZERO2, ZERO3])
def test_a_sage_round_in_two_workers_is_one_process_s(launch, sage, tmp_path):
    live = []

    def on_progress(fraction, step):
        if step and "reward" in step.metrics:
            live.append(step.step)

    # Evaluation is never sharded, so it is the same under each launch.
    alone = sage if launch == "ddp" else sage[:-1]
    kinds = {result.kind for result in alone}
    split = run(settings(*SAGE), launch, tmp_path, alone, kinds, on_progress)
    assert_same_updates(split, alone)
    # The defender's GRPO, and the adversary's DPO.
    assert live == [1, 2, 1, 2]
    for ours, theirs in zip(split, alone, strict=True):
        assert ours.outcome.status == theirs.outcome.status
        assert ours.outcome.metrics == pytest.approx(theirs.outcome.metrics, rel=1e-2, abs=1e-4)
        if (theirs.folder / ROWS).exists():
            assert_same_rows(ours, theirs)


@SLOW
@pytest.mark.parametrize("launch", [ZERO3])
def test_sampled_groups_and_pairs_in_two_workers_are_one_process_s(launch, password, tmp_path):
    assert all(result.adapter for result in password[:-1])
    split = run(toy(), launch, tmp_path, like=password, kinds=TOY_KINDS)
    assert_same_updates(split, password)
    mined = [done[-1].outcome.metrics for done in (split, password)]
    assert mined[0] == mined[1]
    assert mined[0]["decisions"] == toy().phases["mining"].episodes


@pytest.mark.parametrize("launch", [ZERO2])
def test_an_adapter_stays_unrounded_under_zero_in_bf16(launch, tmp_path):
    words = ("model.dtype=bfloat16", "roles=[defender]", "phases.warm_defender.lr=1e-7")
    config = settings(*QUICK, *words, "phases.warm_defender.optimizer=adamw")
    (split,), (alone,) = (
        run(config, name, tmp_path / name, kinds=("warm_start",)) for name in (launch, "single")
    )
    # It has hardly moved, so any rounding of its start or its end would show.
    found, expected = (tiny.weights(result.adapter, "lora_A") for result in (split, alone))
    assert tiny.relative_error(found, expected) < 1e-4


@SLOW
@pytest.mark.parametrize("launch", ["ddp", ZERO3])
def test_the_stock_engine_trains_in_two_workers(launch, tmp_path):
    done = run(toy(engine="stock"), launch, tmp_path, kinds=("grpo",))
    assert tiny.weights(done[-1].adapter, "lora_B").any()


@SLOW
@pytest.mark.parametrize("env", ["duel", "sentinelops", "siege", "drugtarget"])
def test_workers_pass_each_other_the_episodes_of_every_game(env, tmp_path):
    tiny_target = ["++env.target_model.tiny=true"] * (env == "siege")
    config = settings(*TINY, f"env={env}", "rounds=0", *tiny_target)
    results = (
        run(config, name, tmp_path / name, kinds=("validation",)) for name in ("ddp", "single")
    )
    assert_same_rows(*(done[0] for done in results))


class Watched(tiny.Password):
    """Notes in `folder` each episode that a worker starts. Worker 1 then meets its `fate`."""

    def __init__(self, folder, fate=None):
        super().__init__()
        self.folder, self.fate = folder, fate

    def start(self, setup):
        if setup.split == "validation":
            with Path(self.folder, f"{os.getpid()}.seeds").open("a") as seeds:
                print(setup.seed, file=seeds)
            if os.environ.get("RANK") == "1":
                self.meet_fate()
        return super().start(setup)

    def meet_fate(self):
        match self.fate:
            case "raise":
                raise KeyError("a fault in the game")
            case "refuse":
                raise UserError("env.door: is locked")
            case "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            case "hang":
                time.sleep(600)


def watch(folder, fate=None):
    config = toy("tests.launch.test_workers.Watched", folder=str(folder), fate=fate)
    return run(config, "ddp", folder, kinds=("validation",))


def survivors(folder):
    def alive(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return [path.stem for path in folder.glob("*.seeds") if alive(int(path.stem))]


@SLOW
def test_no_two_workers_play_the_same_episode(tmp_path):
    watch(tmp_path)
    shares = {frozenset(path.read_text().split()) for path in tmp_path.glob("*.seeds")}
    assert sorted(map(len, shares)) == [1, 2]
    assert not frozenset.intersection(*shares)


@pytest.mark.parametrize(
    ("fate", "message"),
    [
        pytest.param(
            "raise", r"(?s)^worker 1 failed:.*KeyError: 'a fault in the game'$", marks=SLOW
        ),
        pytest.param("refuse", r"^env\.door: is locked$", marks=SLOW),
        ("kill", r"^worker 1 was killed by SIGKILL"),
    ],
)
def test_a_dead_worker_fails_the_phase_with_its_own_error(fate, message, tmp_path):
    with pytest.raises(UserError, match=message) as fault:
        watch(tmp_path, fate)
    assert isinstance(fault.value, PassingFault) == (fate == "kill")
    assert list(tmp_path.glob("*.seeds"))
    assert not survivors(tmp_path)
    assert not list(tmp_path.glob("rounds/*/validation"))


@SLOW
def test_workers_end_with_a_flow_that_is_killed(tmp_path):
    script = (
        "from pathlib import Path; from tests.launch.test_workers import watch; "
        f"watch(Path({str(tmp_path)!r}), 'hang')"
    )
    with subprocess.Popen([sys.executable, "-c", script], cwd=ROOT, env=environment()) as flow:
        while len(survivors(tmp_path)) < 2:
            assert flow.poll() is None
            time.sleep(0.2)
        family = psutil.Process(flow.pid).children(recursive=True)
        flow.kill()
    deadline = time.monotonic() + 60
    while [p for p in family if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]:
        assert time.monotonic() < deadline
        time.sleep(0.2)
