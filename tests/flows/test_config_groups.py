from itertools import product
from pathlib import Path

import pytest

from coevo.config.plan import build_game, plan_rounds
from coevo.core import UserError
from coevo.games.remote.settings import RemoteSettings
from flows.cli.resuming import comparable
from tests.flows.configs import settings

GAMES = ("opsguard", "duel", "sentinelops", "siege", "drugtarget", "guard")


@pytest.mark.parametrize(
    ("env", "algo"),
    [
        ("opsguard", "sage"),
        ("guard", "sage"),
        ("drugtarget", "grpo"),
        *product(GAMES[:4], ("grpo", "alternating", "sequential")),
    ],
)
@pytest.mark.parametrize("scale", ["smoke", "laptop", "gpu", "full"])
def test_every_scale_plans_every_algorithm(scale, algo, env):
    waits = ["+phases.grpo.by_role.adversary.lookahead=1"] if env == "opsguard" else []
    run = settings(f"scale={scale}", f"algo={algo}", f"env={env}", *waits)
    assert len(plan_rounds(run, build_game(run.env))) == run.rounds + 1


@pytest.mark.parametrize("scale", ["smoke", "laptop", "gpu", "full"])
@pytest.mark.parametrize("env", ["opsguard", "duel"])
def test_the_command_line_wins_over_a_scales_model(scale, env):
    chosen = (f"scale={scale}", f"env={env}")
    assert settings(*chosen, "model=tiny").model.tiny
    assert settings(*chosen, "model=smollm2-360m").model.name.endswith("360M-Instruct")
    assert settings(*chosen, "model.name=mine").model.name == "mine"


def test_a_game_can_name_its_algorithm_and_the_command_line_wins(tmp_path):
    (tmp_path / "env").mkdir()
    (tmp_path / "env" / "solo.yaml").write_text(
        "defaults:\n  - _self_\n  - override /algo@_global_.algo: grpo\n"
        "name: solo\ngame: solo.Game\ndefender: player\n"
    )
    solo = (f"hydra.searchpath=[file://{tmp_path}]", "env=solo")
    assert settings(*solo).algo.name == "grpo"
    assert settings(*solo, "algo=sage", "env.adversary=other").algo.name == "sage"


def test_full_is_the_recipe():
    run = settings("scale=full")
    assert (run.algo.name, run.rounds, run.model.name) == ("sage", 6, "Qwen/Qwen2.5-7B-Instruct")
    assert (run.lora.r, run.lora.alpha, run.lora.dropout) == (64, 128, 0.05)
    assert set(run.lora.targets) == {
        f"{p}_proj" for p in ("q", "k", "v", "o", "gate", "up", "down")
    }
    recipe = {
        "grpo": {
            "groups": "sampled",
            "steps": 200,
            "completions": 16,
            "lr": 5e-6,
            "beta": 0.001,
            "epsilon_high": 0.28,
            "loss": "dr_grpo",
        },
        "canary": {"share": 0.05, "threshold": 0.15},
        "dpo": {
            "steps": 100,
            "lr": 5e-6,
            "beta": 0.1,
            "loss": "sigmoid",
            "sft_weight": 0,
            "novelty_distance": 0.30,
            "novelty_bonus": 0.10,
        },
        "mining": {"keep": 50, "replies_only": True},
        "replay": {"steps": 50, "lr": 1e-6, "mined_share": 0.3},
    }
    assert [step.phase for step in run.algo.round] == list(recipe)
    for phase, wanted in recipe.items():
        assert run.phases[phase].model_dump(include=set(wanted)) == wanted


def jobs(*overrides):
    run = settings(*overrides)
    return plan_rounds(run, build_game(run.env))


def trained(*overrides):
    return [(job.role, job.opponent) for job in jobs(*overrides)[1] if job.role]


def test_each_game_trains_its_roles_in_its_order():
    assert trained("env=duel") == [("attacker", "trained"), ("defender", "trained")]
    roles = ("worker", "attacker", "oversight")
    assert trained("env=sentinelops") == [(role, "scripted") for role in roles]
    facing = trained("env=sentinelops", "algo=alternating")
    assert facing == [(role, "trained") for role in ("attacker", "worker", "oversight")]


def test_roles_picks_who_learns_and_in_what_order():
    one = jobs("env=sentinelops", "roles=[oversight]")
    assert [job.name for round in one for job in round if job.role] == [
        "oversight_warm_start",
        "oversight_grpo",
    ]
    assert [role for role, _ in trained("env=sentinelops", "roles=[oversight,worker]")] == [
        "oversight",
        "worker",
    ]


@pytest.mark.parametrize("scale", ["smoke", "laptop", "gpu", "full"])
def test_the_games_rules_of_training_hold_at_every_scale(scale):
    warm, first, *_ = jobs("env=duel", f"scale={scale}")
    assert [job.settings.teach for job in warm[:-1]] == ["format", "format"]
    assert {(job.settings.rollout_policy, job.settings.spread_by) for job in first[:-1]} == {
        ("random", "scenario")
    }
    grpo = [job.settings for job in jobs("env=sentinelops", f"scale={scale}")[1][:-1]]
    assert [phase.lookahead_ticks for phase in grpo] == [1, 2, 1]
    weights = {"exact_format": 0.3, "near_format": 0.2, "valid_move": 0.5, "game": 1}
    assert all((phase.rewards, phase.clip) == (weights, 2) for phase in grpo)


@pytest.mark.parametrize("env", GAMES)
def test_a_games_yaml_repeats_its_defaults(env):
    game = build_game(settings(f"env={env}", "scale=full").env)
    switches = {"opsguard": ("constrained", "grouped", "more_wordings", "windows", "assured")}
    newer = dict.fromkeys(switches.get(env, ()), True)
    assert game.settings == type(game.settings)(**newer)


def test_remotes_yaml_repeats_its_defaults():
    url = "http://127.0.0.1:1"
    given = settings("env=remote", f"env.url={url}").env.game_settings
    assert RemoteSettings(**given) == RemoteSettings(url=url)


def test_a_servers_templates_come_from_a_file_as_the_docs_show(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "openenv.md").read_text()
    (tmp_path / "server").mkdir()
    (tmp_path / "server" / "crossings.yaml").write_text(page.split("```yaml\n")[1].split("```")[0])
    run = settings(f"hydra.searchpath=[file://{tmp_path}]", "env=remote", "+server=crossings")
    assert run.env.game_settings["prompt"] == "The light is {{ colour }}."
    assert run.phases["warm_defender"].teach == "format"


def test_the_full_recipes_of_siege_and_drugtarget():
    siege, drugs = (settings(f"env={env}", "scale=full") for env in ("siege", "drugtarget"))
    assert (siege.algo.name, drugs.algo.name) == ("alternating", "grpo")
    names = [model.name for model in (siege.model, siege.env.target_model, drugs.model)]
    assert names == [f"Qwen/Qwen2.5-{size}B-Instruct" for size in (1.5, 0.5, 3)]
    grpo = drugs.phases["grpo"]
    assert (grpo.groups, grpo.completions, grpo.lr, grpo.validate_every) == ("sampled", 2, 5e-6, 50)
    assert drugs.env.game_settings["max_tokens"] == 160


LLM = ("judge=llm", "judge.url=http://localhost:1/v1", "judge.model=m")


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["roles=[boss]"], "roles: opsguard has no role 'boss'"),
        (["roles=[]"], "roles: "),
        (["env.game=types.SimpleNamespace"], "not a whole game: it lacks roles, scenarios, start"),
        (["roles=[defender,defender]"], "listed twice"),
        (["roles=[adversary]", "algo=grpo"], "trains none"),
        (["env=duel", "judge=classifier"], "use judge=none or judge=llm"),
        (["env=duel", "env.scenarios=new"], "env.scenarios: "),
        (
            ["env=duel", "phases.grpo.by_role.attacker.steps=0"],
            "phases.grpo.by_role.attacker.steps",
        ),
        (["+phases.grpo.by_role.boss.steps=1"], "no role 'boss'"),
        (
            ["+phases.grpo.rollout_policy=nobody"],
            "phases.grpo.rollout_policy: for defender, choose from",
        ),
        (["+phases.warm_defender.teach=nobody"], "phases.warm_defender.teach"),
        (["+phases.grpo.lookahead_ticks=1"], "has no ticks"),
        (["+phases.grpo.rewards.exact_format=1"], "JSON moves only"),
        (["env=duel", "algo=sage"], "algo=sage is for free-text moves only"),
        (
            ["algo=alternating", "+phases.grpo.credit=move"],
            "add +phases.grpo.by_role.adversary.lookahead=1",
        ),
        (["env=drugtarget", "algo=alternating"], "drugtarget has none"),
        (
            ["env=drugtarget", "phases.grpo.rollin_policy=nobody"],
            "phases.grpo.rollin_policy: for planner",
        ),
        (["env=siege", "algo=sage"], "algo=sage is for free-text moves only"),
        (["env=siege", "env.steps=0", "env.target_model.name=/absent"], "env.steps: "),
        (["env=remote"], "env.url: "),
        (["env=remote", "env.url=http://me:made-up-secret@localhost"], "env.url: "),
        (["judge=llm"], "judge.url: "),
        ([*LLM, "judge.retries=-1"], "judge.retries: "),
        ([*LLM, "judge.key_env=made-up-secret"], "judge.key_env: "),
        ([*LLM, "judge.url=http://me:made-up-secret@localhost/v1"], "judge.url: "),
        ([*LLM, "+judge.api_key=made-up-secret"], "judge.api_key: there is no such setting"),
        (["+players.adversary.url=http://localhost:1/v1"], "players.adversary.model: is needed"),
    ],
)
def test_a_mistake_is_named(overrides, message):
    with pytest.raises(UserError) as refusal:
        jobs(*overrides)
    assert message in str(refusal.value)
    assert "made-up-secret" not in str(refusal.value)


def test_a_run_resumes_over_a_new_connection_and_with_settings_newer_than_itself():
    def stored(*overrides):
        return settings(*LLM, *overrides).model_dump(mode="json")

    older = stored()
    del older["roles"], older["players"], older["phases"]["grpo"]["rollout_policy"]
    moved = stored("judge.url=http://localhost:2/v1", "judge.timeout=5")
    assert comparable(older) == comparable(moved) != comparable(stored("judge.model=other"))
