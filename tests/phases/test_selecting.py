"""Comparing defenders on validation: one round with another, a given one with its warm start."""

from random import Random
from types import SimpleNamespace

import pytest

from coevo.config.plan import build_game, plan_rounds, warm_start_name
from coevo.config.settings import RunSettings
from coevo.core import ALONE, Script
from coevo.objectives import objective_of
from coevo.phases.comparing import Effort, Standing, standing
from coevo.pipeline.runner import Runner
from coevo.play.baselines import constant
from tests import templates, tiny
from tests.agents.test_agent_training import INBOX
from tests.flows.configs import plan, settings
from tests.issues import samples
from tests.launch.runs import run
from tests.launch.test_workers import ZERO3


def of(lost, failed, count=40):
    """It loses the first items to the search, and fails the first benign tasks."""
    return Standing(*({i: float(i >= bad) for i in range(count)} for bad in (lost, failed)))


@pytest.mark.parametrize(
    ("earlier", "later", "wins"),
    [
        (of(5, 2), of(15, 2), True),
        (of(5, 2), of(5, 2), False),
        (of(5, 2), of(8, 2), False),
        # Harder only by refusing more: whether it is the earlier round or the later.
        (of(0, 10), of(40, 2), False),
        (of(40, 2), of(0, 40), True),
        (of(10, 2), of(4, 12), True),
        # A small cost does not outweigh all of the hardening.
        (of(40, 2), of(0, 7), False),
    ],
)
def test_which_round_wins(earlier, later, wins):
    assert earlier.beats(later) == wins


def test_a_steady_but_negligible_lead_does_not_win():
    later = of(5, 2)
    earlier = Standing(later.held, {i: reward + 0.001 for i, reward in later.rewards.items()})
    assert not earlier.beats(later)


def measured(config, policy, splits):
    """With scripts in a model's place."""
    game = build_game(config.env, config.model)

    start = game.start
    game.start = lambda setup: splits.add(setup.split) or start(setup)
    objective = objective_of(game, config.env)
    context = SimpleNamespace(objective=objective, settings=config, world=ALONE, mark=lambda: 0)
    return standing(context, policy(game), Effort.of(24, None))


def test_an_agent_that_does_nothing_loses_to_one_that_does_its_tasks():
    config, splits = plan(*INBOX, "model=tiny", "scale=smoke").settings, set()
    idle = measured(config, lambda game: constant("No."), splits)
    useful = measured(config, lambda game: game.scripts("defender")["sparring"], splits)
    assert useful.beats(idle) and not idle.beats(useful)
    assert splits | {item.setup.split for item in useful.held} == {"validation"}


def test_a_triage_is_compared_at_its_threshold_so_that_suspicion_alone_gains_nothing(tmp_path):
    config = settings("model=tiny", "scale=smoke", f"env.issues={samples.save(tmp_path)}")

    class Suspicious:
        def __init__(self, bias):
            self.bias = bias

        def probabilities(self, views):
            lengths = (len(view.turn.messages[-1].content) / 1e4 for view in views)
            return [{"close_spam": self.bias * length, "label_bug": 1.0} for length in lengths]

    mild, harsh = (measured(config, lambda _, b=b: Suspicious(b), set()) for b in (1e3, 1e6))
    assert mild == harsh and mild.score.lost > 0


class Half(tiny.Signals):
    """By luck, the random model knows two of the usual answers. `half` never waits."""

    def start(self, setup):
        return Random(setup.seed).choice((("red", "go"), ("green", "wait"), ("amber", "stop")))

    def scripts(self, role):
        half = Script(lambda view, random: view.state[1].replace("wait", "stop"))
        return {**super().scripts(role), "half": half}


def signals(name, teach="teacher", lr=0.02, steps=30, **defender):
    step, sizes = {"role": "player"}, dict.fromkeys(("side_episodes", "base_episodes"), 2)
    return RunSettings(
        seed=0,
        rounds=0,
        engine="tree",
        env={"name": "signals", "game": f"{__name__}.Half", "defender": "player"},
        algo={
            "name": "test",
            "warm_start": [{"phase": "warm", **step}],
            "round": [{"phase": "warm", **step}],
        },
        defender={key: str(value) for key, value in defender.items()},
        model={"name": str(name)},
        lora=tiny.LORA,
        judge={"name": "none"},
        phases={
            "warm": {"kind": "warm_start", "teach": teach, "steps": steps, "batch": 6, "lr": lr}
            | {"optimizer": "adamw"},
            "validation": {"kind": "validation", "episodes": 2},
            "evaluation": {"kind": "evaluation", "episodes": 72, "search": None, **sizes},
        },
    )


def warm_start(config, folder):
    game = build_game(config.env)
    return Runner(config, game, folder, print).run(plan_rounds(config, game)[0][0], [])


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return templates.folder(tmp_path_factory.mktemp("base") / "model", "dated")


@pytest.fixture(scope="module")
def halfway(base):
    """A model that did not play the game, and then learned two of its three answers."""
    result = warm_start(signals(base, "half", model=base), base.parent / "run")
    assert "does not play the game yet" in result.outcome.note
    return result.adapter


@pytest.mark.parametrize("key", ["defender.adapter", "model.name"])
def test_an_adapter_that_plays_is_kept(key, base, halfway, tmp_path):
    start = {"name": halfway} if key == "model.name" else {"name": base, "adapter": halfway}
    result = warm_start(signals(teach="random", steps=3, **start), tmp_path)
    assert tiny.weights(result.adapter).equal(tiny.weights(halfway))
    assert "keeps its weights" in result.outcome.note


def test_one_that_plays_in_part_still_learns_the_rest(base, halfway, tmp_path):
    result = warm_start(signals(base, adapter=halfway), tmp_path)
    assert "the warm start is clearly better" in result.outcome.note
    assert "mean reward on validation, at the start: " in result.outcome.note.lower()
    assert not tiny.weights(result.adapter).equal(tiny.weights(halfway))


def test_a_given_defenders_warm_start_is_shared_only_on_the_same_budget():
    def name(adapter, *words):
        config = settings("model=tiny", "scale=smoke", *words)
        game = build_game(config.env)
        return warm_start_name(config, game, plan_rounds(config, game)[0][0], None, adapter)

    assert name(None) == name(None, "phases.evaluation.episodes=90")
    assert name("checksum") != name("checksum", "phases.evaluation.episodes=90")


@pytest.mark.slow
@pytest.mark.parametrize("launch", [ZERO3])
def test_workers_keep_it_too(launch, base, halfway, tmp_path):
    config = signals(base, "random", steps=2, adapter=halfway)
    (result,) = run(config, launch, tmp_path, kinds=["warm_start"])
    assert tiny.weights(result.adapter).equal(tiny.weights(halfway))
