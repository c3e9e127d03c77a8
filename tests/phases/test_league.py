"""Cross-play, the league and the best response, on a toy game."""

from itertools import product

import pytest

from coevo.config.plan import (
    build_game,
    plan_evaluation,
    plan_rounds,
    warm_start_name,
)
from coevo.config.settings import ResponseSettings, RunSettings
from coevo.core import Position, UserError
from coevo.metrics.crossplay import SCRIPT, Cell
from coevo.metrics.rows import Row
from coevo.phases.best_response import plan_best_response
from coevo.pipeline.runner import Runner
from coevo.play.episodes import Episode
from coevo.play.model_policy import ModelPolicy
from coevo.runs.results import CELLS, ROWS, latest_adapters
from tests import tiny
from tests.flows.commands import TINY
from tests.flows.configs import settings

ROLES = {"defender": "guard", "adversary": "intruder", "success_metric": "success"}


def toy(*words):
    config = settings(*TINY, "judge=none", *words, *(f"env.{k}={v}" for k, v in ROLES.items()))
    env = {"name": "toy", "game": "tests.tiny.Password", **ROLES}
    config = RunSettings.model_validate(config.model_dump() | {"env": env})
    return config, build_game(config.env)


@pytest.fixture(scope="module")
def league(tmp_path_factory):
    config, game = toy(
        "algo=league",
        "rounds=2",
        "opponent_pool=null",
        "algo.weighting=uniform",
        "algo.newest=0.25",
        "phases.grpo.batch=20",
        "phases.grpo.mining=null",
        "phases.warm_adversary.steps=1",
        "phases.dpo.lr=0.1",
        "phases.dpo.positions=8",
    )
    runner, done = Runner(config, game, tmp_path_factory.mktemp("league"), print), []
    for job in (
        *(j for jobs in plan_rounds(config, game) for j in jobs),
        plan_evaluation(config, 2),
    ):
        done.append(runner.run(job, done))
    return config, game, runner, done


def test_every_cell_is_played_once_and_on_the_same_seeds(league):
    cells = [cell for result in league[-1] for cell in result.records(CELLS, Cell)]
    pairings = sorted((cell.defender, cell.adversary) for cell in cells)
    assert pairings == list(product(range(SCRIPT, 3), repeat=2))
    assert len({tuple(cell.rewards) for cell in cells}) == 1


def test_the_diagonal_is_the_history(league):
    for result in (result for result in league[-1] if result.kind == "validation"):
        (cell,) = (c for c in result.records(CELLS, Cell) if c.defender == c.adversary >= 0)
        assert cell.reward == pytest.approx(result.outcome.metrics["defender_reward"])


def test_a_league_s_defender_meets_the_script_and_every_earlier_adversary(league):
    _, game, _, done = league
    (grpo,) = (result for result in done if (result.round, result.kind) == (2, "grpo"))
    positions = grpo.records("positions.jsonl", Position)
    views = [Episode(game, Position(position.setup)).view() for position in positions]
    model, words = tiny.backbone(lora=league[0].lora), {SCRIPT: ["scripted"] * len(views)}
    for number in (0, 1):
        words[number] = ModelPolicy(model, latest_adapters(done, number)["intruder"]).act(views)
    authors = [
        tuple(number for number in words if words[number][i] == position.moves[0])
        for i, position in enumerate(positions)
    ]
    assert () not in authors
    assert {(SCRIPT,), (0,), (1,)} <= set(authors)


def test_a_best_response_is_a_new_adversary_against_the_last_defender(league):
    config, game, runner, done = league
    results = [result for result in done if result.role != "intruder"]
    larger = config.model_copy(update={"response": ResponseSettings(rounds=3, attacks=10)})
    job = plan_best_response(larger, game, 2)
    assert job.name != plan_best_response(config, game, 2).name
    result = runner.run(job, results)
    own = tiny.weights(latest_adapters(done, 0)["intruder"])
    assert tiny.relative_error(tiny.weights(result.folder / "warm_start"), own) > 0.5
    rows = {(r.opponent, r.scenario, r.metric): r for r in result.records(ROWS, Row)}
    (usual,) = (row for row in done[-1].records(ROWS, Row) if row.opponent == "learner")
    assert rows["best_response", "all", "success"].n == 10
    assert rows["best_response", "all", "success"].budget > 2 * usual.budget
    assert ("best_response", "door", "success") in rows


def test_a_best_response_needs_no_success_metric(league, tmp_path):
    env = league[0].env.model_copy(update={"success_metric": None})
    config, game = league[0].model_copy(update={"env": env}), league[1]
    result = Runner(config, game, tmp_path, print).run(plan_best_response(config, game, 2), [])
    assert ("best_response", "reward") in {
        (r.opponent, r.metric) for r in result.records(ROWS, Row)
    }


def test_only_runs_that_would_train_the_same_warm_start_share_it():
    def name(*words):
        config, game = toy(*words)
        return warm_start_name(config, game, plan_rounds(config, game)[0][0], None)

    assert name() == name("algo=league", "rounds=5", "phases.grpo.lr=1") == name("algo=grpo")
    others = ("seed=1", "lora.r=4", "phases.warm_defender.lr=1", "model.dtype=bfloat16")
    assert len({name(), *map(name, others)}) == 1 + len(others)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("env=drugtarget", "no adversary"),
        ("env=duel roles=[attacker]", "does not train the defender"),
    ],
)
def test_a_best_response_needs_both_sides(words, message):
    config = settings(*words.split())
    with pytest.raises(UserError, match=message):
        plan_best_response(config, build_game(config.env), 1)


def test_a_league_needs_its_table():
    served = ("players.intruder.url=http://127.0.0.1:1/v1", "players.intruder.model=m")
    with pytest.raises(UserError, match="cross-play table"):
        plan_rounds(*toy("algo=league", *served))
