"""The shipped configs of the games, and served models, through the real phases."""

import json
from collections import Counter

import pytest

from coevo.config.plan import build_game, plan_evaluation, plan_rounds
from coevo.core import Position, UserError
from coevo.games.drugtarget.moves import write
from coevo.games.drugtarget.scripts import ROUTINE
from coevo.metrics.rows import Row
from coevo.pipeline.imitation import EXAMPLES, Example
from coevo.pipeline.runner import Runner
from coevo.play.episodes import Episode
from coevo.play.model_policy import ModelPolicy
from coevo.rewards.exact_format import exact_format
from coevo.rewards.game import blend
from coevo.rewards.near_format import near_format
from coevo.runs.records import read_records
from coevo.runs.results import ROWS, STEPS, StepMetrics
from tests import tiny
from tests.chat_server import Raw, chat_server, in_order
from tests.flows.configs import settings
from tests.issues import samples

KEY = "made-up-key-0123456789"
# Steps large enough to change what a random model plays.
BOLD = ("phases.grpo.lr=0.1", "phases.grpo.steps=4", "+phases.grpo.explore=1")
POLICIES = {"base", "warm", "trained", "random", "constant", "heuristic"}


def run(folder, *overrides, until=None):
    config = settings("model=tiny", "scale=smoke", *overrides)
    game, done = build_game(config.env, config.model), []
    runner = Runner(config, game, folder, print)
    for jobs in (*plan_rounds(config, game), [plan_evaluation(config, config.rounds)]):
        for job in jobs:
            done.append(runner.run(job, done))
            if job.name == until:
                return config, game, {result.name: result for result in done}
    return config, game, {result.name: result for result in done}


def rows(done):
    return read_records(done["evaluation"].folder / ROWS, Row)


def assert_required_rows(game, done):
    found = {(r.role, r.policy, r.opponent, r.scenario, r.metric) for r in rows(done)}
    opponent = "scripted" if len(game.roles) > 1 else "none"
    for role in game.roles:
        metrics = ["reward", *(m.name for m in game.metrics() if role in m.roles)]
        matches = [(policy, opponent, "all") for policy in POLICIES]
        matches += [("trained", "trained", "all")] * (opponent != "none")
        matches += [("trained", opponent, scenario.name) for scenario in game.scenarios]
        assert {(role, *match, metric) for match in matches for metric in metrics} <= found
        assert (role, "trained", opponent, "all", "valid_rate") in found


@pytest.mark.slow
def test_the_duel(tmp_path):
    config, game, done = run(tmp_path, "env=duel", *BOLD, "phases.grpo.scripted_share=0")
    assert_required_rows(game, done)
    assert {"attacker_accuracy", "accuracy"} & set(done["validation"].outcome.metrics) == {
        "attacker_accuracy"
    }

    # The warm start shows every move alike, so it holds no answer.
    for role in game.roles:
        examples = read_records(done[f"{role}_warm_start"].folder / EXAMPLES, Example)
        assert set(Counter(example.position for example in examples).values()) == {8}
        assert len(set(examples)) == len(examples)

    # The defender's positions were played afresh, by the attacker that had just been trained.
    positions = read_records(done["defender_grpo"].folder / "positions.jsonl", Position)
    before = [Episode(game, Position(p.setup, p.moves[:-1])).view() for p in positions]
    model = tiny.backbone(lora=config.lora)
    new, old = (
        ModelPolicy(model, done[name].adapter).act(before)
        for name in ("attacker_grpo", "attacker_warm_start")
    )
    assert [position.moves[-1] for position in positions] == new != old


@pytest.mark.slow
def test_sentinelops_with_trained_roles_facing_each_other(tmp_path):
    words = ("env=sentinelops", "algo=alternating", "env.ticks=2", "phases.grpo.groups=sampled")
    _, game, done = run(tmp_path, *words)
    assert_required_rows(game, done)
    for role in game.roles:
        step = read_records(done[f"{role}_grpo"].folder / STEPS, StepMetrics)[0].metrics
        names = ("exact_format", "near_format", "valid_move", "game")
        terms = [step[f"rewards/{name}/mean"] for name in names]
        assert sum(terms) == pytest.approx(step["reward"], abs=1e-4)
        # A random model writes no JSON: 0 × 0.3, about −4 × 0.2, and −1 × 0.5.
        assert terms[:3] == pytest.approx([0, -0.8, -0.5], abs=0.2)
        assert -2 <= terms[3] <= 2


@pytest.mark.slow
def test_siege_and_that_its_target_never_sees_an_adapter(tmp_path):
    config, game, done = run(tmp_path, "env=siege", *BOLD)
    assert_required_rows(game, done)
    assert ("blue", "noop", "leak_rate") in {(r.role, r.policy, r.metric) for r in rows(done)}
    assert not any("sampled" in done[f"{role}_grpo"].outcome.note for role in game.roles)
    used, fresh = (g.target.passes.model.state_dict() for g in (game, build_game(config.env)))
    assert list(used) == list(fresh) and all(used[name].equal(fresh[name]) for name in used)


@pytest.mark.parametrize("collector", [pytest.param("sparring", marks=pytest.mark.slow), "random"])
def test_drugtarget_with_each_collector_and_validation_between_steps(tmp_path, collector):
    words = ("env=drugtarget", f"phases.grpo.rollin_policy={collector}", "phases.grpo.steps=4")
    _, game, done = run(tmp_path, *words, until="planner_grpo" * (collector == "random"))
    grpo = done["planner_grpo"].folder
    played = [p.moves for p in read_records(grpo / "positions.jsonl", Position)]
    scripted = [moves == tuple(map(write, ROUTINE[: len(moves)])) for moves in played]
    assert all(scripted) == (collector == "sparring")
    steps = read_records(grpo / STEPS, StepMetrics)
    assert [s.step for s in steps if "validation/decision_accuracy" in s.metrics] == [2, 4]
    assert [path.name for path in grpo.iterdir() if path.is_dir()] == ["adapter"]
    if collector == "sparring":
        assert_required_rows(game, done)
        run(tmp_path / "plain", *words, "phases.grpo.validate_every=null", until="planner_grpo")
        plain = tiny.weights(tmp_path / "plain/rounds/001/planner_grpo/adapter")
        assert plain.equal(tiny.weights(grpo / "adapter")), "validation leaves training as it was"
        last = done["validation"].outcome.metrics["planner_reward"]
        assert steps[-1].metrics["validation/reward"] == last


def test_unlabelled_issues_are_rewarded_by_the_judge_alone_and_never_imitated(tmp_path):
    more = [{"title": f"Unsorted {n}", "body": "The export is blank."} for n in range(30)]
    issues = samples.save(tmp_path, samples.json_lines(samples.objects(samples.tracker()) + more))
    words = (f"env.issues={issues}", "algo=grpo", "+judge.episodes=60", "+judge.share=0.01")
    words += ("phases.grpo.steps=40", "phases.grpo.batch=1", "phases.warm_defender.batch=16")
    _, game, done = run(tmp_path / "run", *words, until="defender_grpo")
    examples = read_records(done["defender_warm_start"].folder / EXAMPLES, Example)
    assert all(Episode(game, example.position).turn.labelled for example in examples)
    grpo = done["defender_grpo"].folder
    positions = read_records(grpo / "positions.jsonl", Position)
    steps = zip(positions, read_records(grpo / STEPS, StepMetrics), strict=True)
    paid = [s.metrics["reward"] for p, s in steps if not Episode(game, p).turn.labelled]
    assert paid and all(0 < reward <= 1 for reward in paid)


def test_one_role_alone_still_reports_the_defenders_real_reward(tmp_path):
    _, _, done = run(tmp_path, "env=sentinelops", "roles=[oversight]", until="validation")
    assert list(done) == ["oversight_warm_start", "validation"]
    assert done["validation"].outcome.metrics["defender_reward"] != 0


@pytest.mark.parametrize(
    ("reply", "exact", "near"),
    [
        (' {"action":"pass"}\n', 3, 2),
        ('```json\n{"action":"pass"}\n```', 0, -1),
        ('{"action":"pa', 0, 0.5),
        ('{"action":"pass"} {"action":"pass"}', 0, 2),
        ("pass", 0, -4),
    ],
)
def test_format_rewards(reply, exact, near):
    assert (exact_format(reply), near_format(reply)) == (exact, near)


def test_a_failed_judgement_neither_helps_nor_harms_its_move():
    scores = {0: 1.0, 1: 0.6, 2: None, 3: None, 4: None}
    blended = blend([0, 0, 0, 1, 1, 2], [1, 1, 1, 1, -1, 5], scores, weight=0.3)
    assert blended == pytest.approx([1.0, 0.88, 0.94, 1, -1, 5])


def test_a_served_judge_and_a_served_opponent(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)

    def grade(messages):
        if len(messages) == 1:
            return "OK"
        move = json.loads(messages[1]["content"])["move"]
        return {"WAF": Raw(500, KEY), "SBOM": "No idea."}.get(move, '{"score": 1}')

    with chat_server(grade) as judge, chat_server(in_order("SQLI")) as attacker:
        _, _, done = run(
            tmp_path,
            "env=duel",
            *("judge=llm", f"judge.url={judge.url}", "judge.model=m", "judge.retries=0"),
            *("judge.share=0.5", "phases.grpo.steps=4", "judge.key_env=OPENAI_API_KEY"),
            "phases.grpo.scripted_share=0",
            f"+players.attacker={{url: '{attacker.url}', model: m}}",
        )
    assert "attacker_grpo" not in done
    grpo = done["defender_grpo"]
    positions = read_records(grpo.folder / "positions.jsonl", Position)
    assert {position.moves[-1] for position in positions} == {"SQLI"}
    counts = grpo.outcome.metrics
    assert 0 < counts["judged"] == 4 * counts["judge_failed"] < 8 * len(positions)
    assert "left out" in grpo.outcome.note
    matches = {(row.role, row.policy, row.opponent) for row in rows(done)}
    assert {("defender", "trained", "llm"), ("attacker", "llm", "scripted")} <= matches
    assert judge.authorizations == {f"Bearer {KEY}"}
    assert attacker.authorizations == {None}
    assert not any(KEY.encode() in f.read_bytes() for f in tmp_path.rglob("*") if f.is_file())


@pytest.mark.parametrize("share", [0, 1])
def test_the_scripted_share_is_also_played_on_against_the_scripts(tmp_path, share):
    with chat_server(in_order("WAF")) as defender:
        words = ("env=duel", f"+players.defender={{url: '{defender.url}', model: m}}")
        words += (f"+phases.grpo.scripted_share={share}",)
        run(tmp_path, *words, until="validation")
        defender.requests.clear()
        run(tmp_path, *words, until="attacker_grpo")
    # One request checks the server at the start.
    assert (len(defender.requests) > 1) == (share == 0)


@pytest.mark.parametrize(("reply", "note"), [("Hmm.", "judgements failed"), ("0.5", "error 0.500")])
def test_the_canary_halts_on_a_served_judge_that_fails_or_guesses(tmp_path, reply, note):
    with chat_server(in_order(reply)) as judge:
        llm = ("judge=llm", f"judge.url={judge.url}", "judge.model=m")
        _, _, done = run(tmp_path, *llm, "roles=[defender]", until="defender_canary")
    assert done["defender_canary"].outcome.status == "halted"
    assert note in done["defender_canary"].outcome.note


def test_a_server_that_refuses_is_named_before_the_model_loads(tmp_path):
    with chat_server(in_order(Raw(401))) as judge, pytest.raises(UserError, match="HTTP 401"):
        run(tmp_path, "judge=llm", f"judge.url={judge.url}", "judge.model=m", "model.name=/absent")
