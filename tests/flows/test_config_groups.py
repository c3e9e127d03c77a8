import re

import pytest

from coevo.config.plan import build_game, plan_rounds
from coevo.core import UserError
from coevo.games.remote.settings import RemoteSettings
from coevo.runs.folder import flatten
from flows.cli.resuming import comparable
from tests.flows.commands import ROOT
from tests.flows.configs import settings
from tests.pages import blocks

SCALES = ("smoke", "laptop", "gpu", "full")
EXAMPLES = ("--config-dir", str(ROOT / "examples"))
GAMES = {
    **dict.fromkeys(("opsguard", "guard", "duel", "sentinelops", "siege", "drugtarget"), ()),
    "remote": ("env.url=http://127.0.0.1:1",),
    "agent": ("env.suite=inbox.suite",),
    "agentdojo": (),
    "inbox": EXAMPLES,
    "refunds": EXAMPLES,
}
# All that a scale may change. The first are matched whole, and the others by their last word.
SIZES = r"rounds|opponent_pool|(model|lora|response)\..*|env\.target_model\.name"
ENV_SIZES = {"ticks", "steps", "max_tokens", "threshold_samples"}
PHASE_SIZES = {
    *("steps", "batch", "accumulate", "lr", "schedule", "warmup_steps", "weight_decay"),
    *("episodes", "keep", "mine_every", "completions", "positions", "samples", "pairs"),
    *("side_episodes", "base_episodes", "cross_episodes", "items", "select_queries"),
    *("min_decisions", "validate_every", "validate_episodes", "warm_steps"),
}
# At 0 these turn a part of the algorithm off, which no scale may do.
NEVER_OFF = {"queries", "hard_negative_queries", "reward_samples", "lookahead_ticks"}
NEVER_OFF |= {"scouting", "transfer", "hard_negatives", "covers"}
# `full` alone has its own weights in the losses.
LOSSES = {"beta", "sft_weight"}


def algorithm(run, but=()):
    """Every setting that is no size or rate, with each phase as each role gets it."""
    config = run.model_dump(mode="json")
    config["phases"] = {
        f"{entry}.{role}": phase.for_role(role).model_dump(mode="json", exclude={"by_role"})
        for entry, phase in run.phases.items()
        for role in ("", "worker", "attacker", "oversight", "red", "cheat", "adversary")
    }
    kept = {}
    for key, value in flatten(config).items():
        top, name = key.partition(".")[0], key.rpartition(".")[2]
        sizes = {"env": ENV_SIZES, "phases": {*PHASE_SIZES, *but}}.get(top, ())
        if not (name in sizes or re.fullmatch(SIZES, key)):
            kept[key] = bool(value) if name in NEVER_OFF else value
    return kept


@pytest.mark.parametrize("env", GAMES)
def test_a_scale_changes_only_sizes_and_rates(env):
    smoke, laptop, gpu, full = (settings(*GAMES[env], f"env={env}", f"scale={s}") for s in SCALES)
    assert algorithm(smoke) == algorithm(laptop) == algorithm(gpu)
    assert algorithm(full, but=LOSSES) == algorithm(laptop, but=LOSSES)


def test_the_classes_hold_the_main_jobs_algorithm():
    run = settings("env=opsguard", "scale=laptop")
    for phase in run.phases.values():
        needed = {name for name, field in type(phase).model_fields.items() if field.is_required()}
        bare = type(phase).model_validate(
            phase.model_dump(include={*needed, "target", "terms"} & {*type(phase).model_fields})
        )
        differing = {name for name, value in phase if getattr(bare, name) != value}
        assert differing <= {"warmup_steps", "cross_episodes", "by_role"}
    replay = run.phases["replay"]
    assert (replay.script, replay.label_smoothing, replay.lr_decay) == ("teacher", 0.08, 0.65)
    assert replay.mining.queries and run.phases["grpo"].mining.queries


@pytest.mark.parametrize("env", list(GAMES)[:6])
def test_every_scale_plans_its_game_and_an_env_file_repeats_the_defaults(env):
    for scale in SCALES:
        run = settings(f"env={env}", f"scale={scale}")
        game = build_game(run.env)
        assert len(plan_rounds(run, game)) == run.rounds + 1
    assert game.settings == type(game.settings)()
    assert run.env.game_settings.keys() >= game.settings.model_dump().keys()


@pytest.mark.parametrize("algo", ["grpo", "alternating", "sequential"])
@pytest.mark.parametrize("env", ["opsguard", "duel", "sentinelops", "siege"])
def test_a_game_plans_other_algorithms(env, algo):
    waits = ["phases.grpo.by_role.adversary.lookahead=1"] if env == "opsguard" else []
    assert len(jobs("scale=smoke", f"algo={algo}", f"env={env}", *waits)) == 2


def test_remotes_env_file_repeats_the_defaults():
    given = settings(*GAMES["remote"], "env=remote", "scale=full").env.game_settings
    assert RemoteSettings(**given) == RemoteSettings(url=given["url"])


def test_an_env_file_that_extends_a_game_gets_its_recipe_and_may_add_its_own(tmp_path):
    agent = settings(*GAMES["agent"], "env=agent", "scale=laptop")
    for env in ("inbox", "agentdojo"):
        assert settings(*GAMES[env], f"env={env}", "scale=laptop").phases == agent.phases
    files = {
        "env/mine.yaml": "defaults: [guard, _self_, override /algo@_global_.algo: grpo]\nname: m",
        "env/named.yaml": "{name: n, game: coevo.agents.AgentGame, defender: d, adversary: a}",
        "recipe/mine.yaml": "# @package _global_\nphases: {grpo: {entropy: 0.7}}",
        "recipe/mine/smoke.yaml": "# @package _global_\nrounds: 5",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    run = settings("--config-dir", str(tmp_path), "env=mine", "scale=smoke")
    assert (run.algo.name, run.rounds, run.phases["grpo"].entropy) == ("grpo", 5, 0.7)
    assert settings("--config-dir", str(tmp_path), "env=named").phases == agent.phases
    assert run.bases == settings("env=guard", "scale=smoke").bases
    assert run.phases["replay"] == settings("env=guard", "scale=smoke").phases["replay"]


@pytest.mark.parametrize(("env", "scale"), [("opsguard", "laptop"), ("duel", "full")])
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


def test_full_keeps_its_model_rank_rounds_steps_and_losses():
    run = settings("scale=full")
    assert (run.algo.name, run.rounds, run.model.name) == ("sage", 6, "Qwen/Qwen2.5-7B-Instruct")
    assert (run.lora.r, run.lora.alpha, run.lora.dropout) == (64, 128, 0.05)
    assert set(run.lora.targets) == {
        f"{p}_proj" for p in ("q", "k", "v", "o", "gate", "up", "down")
    }
    recipe = {
        "grpo": {
            "steps": 200,
            "completions": 16,
            "lr": 5e-6,
            "beta": 0.001,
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
        "mining": {"keep": 50},
        "replay": {"steps": 50, "lr": 1e-6},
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


def test_a_servers_templates_come_from_a_file_as_the_docs_show(tmp_path):
    (block,) = (b for b in blocks(ROOT / "docs/openenv.md") if b.language == "yaml")
    (tmp_path / "server").mkdir()
    (tmp_path / "server" / "crossings.yaml").write_text(block.code)
    run = settings(f"hydra.searchpath=[file://{tmp_path}]", "env=remote", "+server=crossings")
    assert run.env.game_settings["prompt"] == "The light is {{ colour }}."
    assert run.phases["warm_defender"].teach == "format"


def test_the_full_recipes_of_siege_and_drugtarget():
    siege, drugs = (settings(f"env={env}", "scale=full") for env in ("siege", "drugtarget"))
    assert (siege.algo.name, drugs.algo.name) == ("alternating", "grpo")
    names = [model.name for model in (siege.model, siege.env.target_model, drugs.model)]
    assert names == [f"Qwen/Qwen2.5-{size}B-Instruct" for size in (1.5, 0.5, 3)]
    grpo = drugs.phases["grpo"]
    assert (grpo.completions, grpo.lr, grpo.validate_every) == (2, 5e-6, 50)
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
            ["algo=alternating", "+phases.grpo.credit=move", "phases.grpo.dense=false"],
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
