"""Runs that are stopped inside their phases, and faults that must stop them."""

import json
import math
import shutil
from dataclasses import replace
from importlib.util import find_spec
from itertools import count

import pytest
import torch

from coevo.config.plan import build_game, plan_evaluation, plan_rounds
from coevo.config.settings import RunSettings
from coevo.core import Step, UserError
from coevo.launch.runners import open_runner
from coevo.launch.settings import LaunchSettings
from coevo.models.backbone import Backbone
from coevo.pipeline import checkpointer
from coevo.runs.commits import phase_folder
from coevo.runs.repair import repair
from tests import tiny
from tests.phases.test_runner import PLAIN_REPLAY
from tests.tiny import Password

DEEPSPEED = pytest.mark.skipif(not find_spec("deepspeed"), reason="needs the extra deepspeed")
SLOW = pytest.mark.slow
TRAIN = {
    "steps": 3,
    "batch": 2,
    "accumulate": 2,
    "lr": 1e-2,
    "warmup_steps": 1,
    "optimizer": "adamw",
}
PHASES = {
    "warm": {"kind": "warm_start", **TRAIN, "optimizer": "muon"},
    "grpo": {"kind": "grpo", "groups": "sampled", "completions": 4, "beta": 0.1, **TRAIN}
    | {"mining": None},
    "dpo": {"kind": "dpo", "positions": 4, "samples": 6, "pairs": 2, "queries": 0, **TRAIN},
    "replay": {"kind": "replay", **PLAIN_REPLAY, **TRAIN},
    "validation": {"kind": "validation", "episodes": 4},
    "evaluation": {"kind": "evaluation", "episodes": 4, "side_episodes": 2, "base_episodes": 2}
    | {"search": None, "learner": None},
}
ROUND = [("intruder", "grpo"), ("intruder", "dpo"), ("guard", "grpo"), ("guard", "warm")]


class StopError(Exception):
    pass


def settings(game="tests.tiny.Password", steps=ROUND, engine="tree", **phases):
    listed = [{"phase": phase, "role": role, "opponent": "trained"} for role, phase in steps]
    return RunSettings(
        seed=0,
        rounds=1,
        engine=engine,
        opponent_pool=None,
        env={
            "name": "toy",
            "game": game,
            "defender": "guard",
            "adversary": "intruder",
            "success_metric": "success",
        },
        algo={
            "name": "test",
            "warm_start": [{**s, "opponent": "scripted"} for s in listed if s["phase"] == "warm"],
            "round": [step for step in listed if step["phase"] != "warm"] or listed,
        },
        model=tiny.TINY,
        lora=tiny.LORA.model_copy(update={"dropout": 0.1}),
        judge={"name": "none"},
        phases={name: {**phase, **phases.get(name, {})} for name, phase in PHASES.items()},
    )


def run(config, folder, on_progress=lambda job, step: None, launch="single", only_training=False):
    """Returns what it was told of repairs."""
    game, done, notices = build_game(config.env), [], []
    jobs = [*(j for jobs in plan_rounds(config, game) for j in jobs), plan_evaluation(config, 1)]
    workers = LaunchSettings(name=launch, processes=1 if launch == "single" else 2)
    folder.mkdir(exist_ok=True)
    with open_runner(config, game, workers, folder, print) as runner:
        for job in (job for job in jobs if job.role or not only_training):
            notices += repair(phase_folder(folder, job.round, job.name), done)
            done.append(runner.run(job, done, lambda _, step, job=job: on_progress(job, step)))
    return notices


def run_with_stops(config, folder, **options):
    """Stops each phase once, at its second sign of progress. Returns the steps that it took."""
    signs, steps = {}, {}

    def on_progress(job, step):
        if step:
            steps.setdefault(job.name, []).append(step.step)
        if next(signs.setdefault((job.round, job.name), count(1))) == 2:
            raise StopError

    while True:
        try:
            run(config, folder, on_progress, **options)
        except StopError:
            continue
        return steps


def contents(folder):
    """All but the files that hold times."""
    paths = (p for p in folder.glob("rounds/**/*") if p.name not in ("result.json", "steps.jsonl"))
    return {str(p.relative_to(folder)): p.read_bytes() for p in paths if p.is_file()}


def losses(folder):
    return {
        path.parent.name: [json.loads(line)["metrics"]["loss"] for line in path.open()]
        for path in folder.glob("rounds/*/*/steps.jsonl")
    }


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    run(settings(), folder)
    return folder


def test_a_run_that_is_stopped_in_every_phase_ends_with_the_same_bytes(
    whole, tmp_path, monkeypatch
):
    monkeypatch.setattr(checkpointer, "WORK_PER_CHECKPOINT", 0)
    steps = run_with_stops(settings(), tmp_path)
    names = ("guard_warm_start", "intruder_grpo", "intruder_dpo", "guard_grpo")
    assert steps == {name: [1, 2, 2, 3] for name in names}
    assert contents(tmp_path) == contents(whole)
    assert losses(tmp_path) == losses(whole)
    assert not list(tmp_path.glob("rounds/*/.*"))


@pytest.mark.parametrize("launch", ["single", pytest.param("zero3", marks=[DEEPSPEED, SLOW])])
def test_a_replay_that_mines_as_it_trains_resumes_to_the_same_bytes(launch, tmp_path):
    mining = {"episodes": 2, "queries": 6, "keep": 4}
    replay = {"steps": 6, "mining": mining, "mine_every": 2, "newest_first": True}
    config = settings(steps=[("guard", "replay")], replay=replay)
    options = {"launch": launch, "only_training": True}
    run(config, tmp_path / "whole", **options)
    run_with_stops(config, tmp_path / "stopped", **options)
    assert "rounds/001/guard_replay/archive.jsonl" in contents(tmp_path / "whole")
    assert contents(tmp_path / "stopped") == contents(tmp_path / "whole")


@pytest.mark.parametrize("engine", ["tree", pytest.param("stock", marks=SLOW)])
def test_other_groups_resume_alike(engine, tmp_path):
    config = settings(steps=[("guard", "grpo")], engine=engine, grpo={"groups": "exact"})
    run(config, tmp_path / "whole", only_training=True)
    steps = run_with_stops(config, tmp_path / "stopped", only_training=True)
    assert steps == {"guard_grpo": [1, 2, 2, 3]}
    assert contents(tmp_path / "stopped") == contents(tmp_path / "whole")


@pytest.mark.parametrize(
    ("launch", "optimizer"),
    [
        pytest.param("ddp", "adamw", marks=SLOW),
        pytest.param("zero2", "muon", marks=[DEEPSPEED, SLOW]),
    ],
)
def test_workers_resume_alike(launch, optimizer, tmp_path):
    # Workers go on until they are killed, so they get more steps than they can finish by then.
    config = settings(steps=[("intruder", "grpo")], grpo={"optimizer": optimizer, "steps": 6})
    options = {"launch": launch, "only_training": True}
    run(config, tmp_path / "whole", **options)
    (steps,) = run_with_stops(config, tmp_path / "stopped", **options).values()
    assert steps.count(1) == 1
    assert steps[-1] == 6
    assert contents(tmp_path / "stopped") == contents(tmp_path / "whole")


def test_a_resumed_evaluation_asks_no_model_again(whole, tmp_path, monkeypatch):
    monkeypatch.setattr(checkpointer, "WORK_PER_CHECKPOINT", 0)
    copy(whole, tmp_path, without="evaluation")
    playing, batches = Backbone.playing, []
    monkeypatch.setattr(Backbone, "playing", lambda *a: batches.append(1) or playing(*a))
    signs = count(1)

    def stop_at_the_end(job, step):
        if next(signs) == 14:
            raise StopError

    with pytest.raises(StopError):
        run(settings(), tmp_path, stop_at_the_end)
    assert batches
    batches.clear()
    run(settings(), tmp_path)
    assert not batches
    assert contents(tmp_path) == contents(whole)


@pytest.mark.parametrize("launch", ["single", pytest.param("zero2", marks=[DEEPSPEED, SLOW])])
def test_an_evaluation_s_learner_resumes_to_the_same_bytes(launch, tmp_path):
    learner = {"queries": 48, "items": 4, "warm_steps": 1}
    config = settings(steps=[("guard", "grpo")], evaluation={"learner": learner})
    run(config, tmp_path / "whole", launch=launch)
    assert b'"learner"' in contents(tmp_path / "whole")["rounds/001/evaluation/rows.jsonl"]
    copy(tmp_path / "whole", tmp_path / "stopped", without="evaluation")
    run_with_stops(config, tmp_path / "stopped", launch=launch)
    assert contents(tmp_path / "stopped") == contents(tmp_path / "whole")


def copy(whole, folder, without="nothing"):
    shutil.copytree(whole, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns(without))


def times(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("rounds/*/[!.]*/result.json")}


@pytest.mark.parametrize(
    ("name", "harm"),
    [
        ("guard_grpo/adapter/adapter_model.safetensors", lambda data: data[:-1] + b"\x7f"),
        ("intruder_dpo/pairs.jsonl", lambda data: data[: data.index(b"\n") + 1]),
        ("validation/result.json", lambda data: b""),
        ("evaluation/rows.jsonl", None),
    ],
)
def test_a_damaged_file_is_named_and_only_its_phase_redone(name, harm, whole, tmp_path):
    copy(whole, tmp_path)
    before, path = times(tmp_path), tmp_path / "rounds/001" / name
    path.write_bytes(harm(path.read_bytes())) if harm else path.unlink()
    (notice,) = run(settings(), tmp_path)
    assert notice.startswith(f"{path} is {'damaged' if harm else 'missing'}")
    redone = {path.parent.name for path, time in times(tmp_path).items() if time != before[path]}
    assert redone == {name.partition("/")[0]}
    assert contents(whole).items() <= contents(tmp_path).items()


def test_an_adapter_that_comes_out_otherwise_is_measured_again(whole, tmp_path):
    copy(whole, tmp_path, without="guard_grpo")
    added = tmp_path / "rounds/001/reevaluation.jsonl"
    added.touch()
    notices = run(settings(grpo={"lr": 1e-3}), tmp_path)
    assert [notice.split()[0].rpartition("/")[2] for notice in notices] == [
        "validation",
        "evaluation",
    ]
    assert not added.exists()


def test_a_damaged_checkpoint_is_named_and_its_phase_starts_again(whole, tmp_path):
    def stop(job, step):
        if step and step.step == 2:
            raise StopError

    copy(whole, tmp_path, without="guard_grpo")
    with pytest.raises(StopError):
        run(settings(), tmp_path, stop)
    (path,) = tmp_path.glob("rounds/001/.*.checkpoint")
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)
    assert run(settings(), tmp_path) == [f"{path} is damaged, so its phase starts again."]
    assert contents(tmp_path) == contents(whole)


class NotANumber(Password):
    def play(self, state, move):
        step = super().play(state, move)
        return Step(step.state, {"guard": math.nan}) if move == "in" else step


class Greedy(Password):
    def play(self, state, move):
        if move == "in":
            torch.empty(1 << 60, dtype=torch.uint8)
        return super().play(state, move)


class Wordy(Password):
    def turn(self, state):
        turn = super().turn(state)
        return turn and replace(turn, messages=tiny.turn("word " * 9000, turn.legal).messages)


@pytest.mark.parametrize(
    ("game", "phase", "lr", "message"),
    [
        ("NotANumber", "grpo", 1e-2, "a reward that is not a finite number"),
        ("Password", "warm", 1e37, "diverged"),
        ("Password", "grpo", 1e37, "diverged"),
        (
            "Greedy",
            "grpo",
            1e-2,
            r"memory in round 1 guard_grpo: .*train_tokens=384.*phases.grpo.batch",
        ),
        ("Wordy", "warm", 1e-2, r"A prompt has 90\d\d tokens and its reply up to 2, .* 8192"),
    ],
)
def test_a_fault_is_named_and_commits_no_adapter(game, phase, lr, message, tmp_path):
    # Or the check of when the game pays would meet its fault first.
    own = {"credit": "move"} if phase == "grpo" else {}
    config = settings(f"{__name__}:{game}", [("guard", phase)], **{phase: {"lr": lr} | own})
    with pytest.raises(UserError, match=message):
        run(config, tmp_path, only_training=True)
    assert not list(tmp_path.rglob("*.safetensors"))


def test_moves_that_reach_their_token_limit_are_counted(whole):
    folder = whole / "rounds/001/intruder_dpo"
    outcome = json.loads((folder / "result.json").read_text())["outcome"]
    # A random model does not end a move within three tokens.
    assert outcome["cut_off"] == PHASES["dpo"]["positions"] * PHASES["dpo"]["samples"]
