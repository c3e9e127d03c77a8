"""Phases, reward terms and judges of a user's own, and settings that can have no effect."""

import shutil
import subprocess
import sys

import pytest

from coevo import UserError
from coevo.judges import Judge
from coevo.pipeline import Phase
from flows import compare
from tests import tiny
from tests.flows.commands import ROOT, TINY, call, command, environment
from tests.flows.configs import plan
from tests.launch.runs import assert_same_updates, run

OWN = ("--config-dir", ROOT / "examples", "env=refunds", "algo=thrifty", *TINY)
OWN += ("phases.warm_defender.steps=2",)
KINDS = ("warm_start", "grpo", "drill")


class Agreeable(Judge):
    def grader(self, labelled):
        return lambda moves: [1.0] * len(moves)


class Unfinished(Phase):
    pass


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    return run(plan(*OWN).settings, "single", tmp_path_factory.mktemp("own"), kinds=KINDS)


def test_a_phase_and_a_term_of_one_s_own_train(alone):
    _, grpo, drill = alone
    for step in (step.metrics for step in grpo.steps()):
        # One of a group's three moves is charged 1, at a weight of 0.25.
        assert step["rewards/thrift/mean"] == pytest.approx(-0.25 / 3)
    assert (drill.name, len(drill.steps())) == ("clerk_drill", 4)
    assert drill.outcome.metrics["missed"] > 0
    assert not tiny.weights(drill.adapter).equal(tiny.weights(grpo.adapter))


@pytest.mark.slow
def test_they_train_alike_in_two_workers(alone, tmp_path):
    split = run(plan(*OWN).settings, "ddp", tmp_path, like=alone, kinds=KINDS)
    assert_same_updates(split, alone)
    assert split[-1].outcome.metrics == pytest.approx(alone[-1].outcome.metrics, rel=1e-2)


@pytest.mark.slow
def test_their_run_is_used_without_their_code(trackers, tmp_path):
    trackers.coevolve(tmp_path / "run", *OWN)
    assert "round-1-clerk_drill" in trackers.phases(tmp_path / "run")
    assert command("export", "run_dir=run", cwd=tmp_path).returncode == 0
    config = shutil.copytree(tmp_path / "run", tmp_path / "other") / "config.yaml"
    config.write_text(config.read_text().replace("drill.Drill", "absent.Drill"))
    assert call(compare, f"runs={tmp_path}") == 0


def test_a_judge_of_one_s_own_is_blended_in(tmp_path):
    judge = (f"judge._target_={__name__}.Agreeable", "judge.name=agreeable", "+judge.weight=1")
    (grpo,) = run(plan(*OWN, *judge).settings, "single", tmp_path, kinds=("grpo",))
    assert {step.metrics["rewards/game/mean"] for step in grpo.steps()} == {1.0}


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("phases.drill._target_=absent.Drill", "phases.drill: .*cannot import 'absent.Drill'"),
        ("phases.drill._target_=subprocess.run", "subprocess.run is no subclass of Phase"),
        ("phases.drill._target_=thrift.Thrift", "thrift.Thrift is no subclass of Phase"),
        (f"phases.drill._target_={__name__}.Unfinished", "lacks the method run"),
        ("phases.drill.kind=../out", "phases.drill.kind: String should match"),
        ("+phases.drill.askd=1", "phases.drill.askd: there is no such setting"),
        ("+phases.more={kind:drill}", "coevo has no phase 'drill'; give its _target_"),
        ("+phases.grpo.rewards.brevity=1", "coevo has no reward 'brevity'; give its _target_"),
        ("phases.grpo.terms.thrift.move=nap", r"phases.grpo.terms.thrift.move: choose from"),
        ("~phases.grpo.terms.thrift.move", r"phases.grpo.terms.thrift.move: is needed"),
    ],
)
def test_a_mistake_in_a_part_is_named(word, message):
    with pytest.raises(UserError, match=message):
        plan(*OWN, word)


def test_the_package_offers_a_game_s_vocabulary_without_torch():
    script = (
        "import sys; from coevo import Choice, Turn, open_run; assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], env=environment(), check=True)


@pytest.mark.parametrize(
    ("words", "idle"),
    [
        ("seed=0", []),
        ("scale=full", []),
        ("env=duel scale=full", []),
        ("phases.grpo.entropy=0.5 phases.grpo.groups=sampled", ["phases.grpo.entropy"]),
        ("+phases.grpo.completions=4", ["phases.grpo.completions"]),
        ("+phases.grpo.completions=4 phases.grpo.groups=sampled", []),
        ("engine=stock +model.train_tokens=9", ["model.train_tokens"]),
        ("model.name=a/b defender.model=c/d", ["model.name"]),
        (
            "+phases.grpo.by_role.defender.vllm_memory=0.5",
            ["phases.grpo.by_role.defender.vllm_memory"],
        ),
        ("algo=grpo phases.dpo.steps=1", ["phases.dpo.steps"]),
        ("+algo.newest=0.1", ["algo.newest"]),
        ("algo=league algo.newest=0.1", []),
        ("judge=none +judge.weight=0.5", ["judge.weight"]),
    ],
)
def test_a_setting_without_effect_says_so(words, idle):
    assert [
        notice.partition(" has no effect: ")[0] for notice in plan(*words.split()).notices
    ] == idle
