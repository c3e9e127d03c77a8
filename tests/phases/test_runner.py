import pytest

from coevo.config.plan import build_game, plan_evaluation, plan_rounds
from coevo.config.settings import RunSettings
from coevo.core import Choice, Position, Step, replay
from coevo.games.opsguard import OpsGuard
from coevo.metrics.rows import Row
from coevo.pipeline.imitation import EXAMPLES, Example
from coevo.pipeline.runner import Runner
from coevo.runs.records import read_records
from coevo.runs.results import FAILURES, ROWS, STEPS, Failure, StepMetrics
from coevo.training.pairs import Pair
from tests import tiny

TRAIN = {"steps": 2, "batch": 5, "lr": 1e-2, "optimizer": "adamw"}
# Every aid is off, so that each test can show the effect of the one that it turns on.
PLAIN_MINING = {"queries": 0, "max_reply_share": 1.0, "min_reply_share": 0.0, "scripted_share": 0.0}
PLAIN_MINING |= {"covers": 0}
PLAIN_REPLAY = {"mined_share": 0.3, "newest_first": False, "mining": None, "max_reply_share": 1.0}
PLAIN_REPLAY |= {"scripted_share": 0.0, "script": "scripted", "label_smoothing": 0, "lr_decay": 1}
PHASES = {
    "grpo": {"kind": "grpo", "entropy": 0.0, "mining": None, **TRAIN},
    "canary": {"kind": "canary", "min_decisions": 32},
    "dpo": {"kind": "dpo", "positions": 3, "samples": 6, "pairs": 2, **TRAIN}
    | {"queries": 0, "sft_weight": 0.0},
    "mining": {"kind": "mining", "episodes": 12, "keep": 4, **PLAIN_MINING},
    "replay": {"kind": "replay", **PLAIN_REPLAY, **TRAIN},
    "validation": {"kind": "validation", "episodes": 12},
    "evaluation": {"kind": "evaluation", "episodes": 30, "side_episodes": 9, "base_episodes": 30}
    | {"search": None, "learner": None},
}


SIGNALS = {"name": "signals", "game": "tests.tiny.Signals", "defender": "player"}
PASSWORD = {"name": "password", "game": "tests.tiny.Password", "defender": "guard"}


def run(folder, env, steps, rounds=1, opponent="trained", measured=False, pool=None, **phases):
    settings = RunSettings(
        seed=0,
        rounds=rounds,
        opponent_pool=pool,
        env=env,
        algo={
            "name": "test",
            "warm_start": [],
            "round": [{"phase": p, "role": role, "opponent": opponent} for role, p in steps],
        },
        model=tiny.TINY,
        lora=tiny.LORA,
        judge={"name": "none"},
        phases={name: {**phase, **phases.get(name, {})} for name, phase in PHASES.items()},
    )
    game, done = build_game(settings.env), []
    runner = Runner(settings, game, folder, print)
    for jobs in (*plan_rounds(settings, game), [plan_evaluation(settings, rounds)]):
        for job in (job for job in jobs if job.role or measured):
            done.append(runner.run(job, done))
    return {(result.round, result.name): result for result in done}


@pytest.mark.parametrize(
    ("groups", "aids"), [("exact", {}), ("exact", {"centre": 0.5, "explore": 0.4}), ("sampled", {})]
)
def test_a_policy_learns_a_toy_game_from_rewards_alone(groups, aids, tmp_path):
    grpo = {
        **aids,
        "groups": groups,
        "steps": 60,
        "batch": 6,
        "lr": 1e-2,
        "entropy": 0.5,
        "legal_weight": 0.0,
    }
    done = run(tmp_path, SIGNALS, [("player", "grpo")], measured=True, grpo=grpo)
    rows = read_records(done[1, "evaluation"].folder / ROWS, Row)
    accuracy = {r.policy: r.value for r in rows if (r.metric, r.scenario) == ("accuracy", "all")}
    assert accuracy["trained"] == 1
    assert max(accuracy["base"], accuracy["constant"], accuracy["random"]) < 0.8
    assert {row.opponent for row in rows} == {"none"}


class Wager(tiny.Signals):
    """One prompt, whatever the light is. `go` pays 1 on green and costs 1 otherwise."""

    def turn(self, state):
        return state and tiny.turn(" green", Choice(("go",)))

    def play(self, state, move):
        return Step(None, {"player": 1.0 if state[0] == "green" else -1.0}, {"moves": 1})


def test_twins_take_the_luck_out_of_a_reward_and_keep_its_mean(tmp_path):
    def rewards(twins, **more):
        env = {**SIGNALS, "game": f"{__name__}.Wager"}
        grpo = {
            "steps": 6,
            "batch": 1,
            "reward_samples": twins,
            "credit": "move",
            "groups": "sampled",
        }
        done = run(tmp_path / str(twins), env, [("player", "grpo")], grpo=grpo | more)
        steps = read_records(done[1, "player_grpo"].folder / STEPS, StepMetrics)
        return [step.metrics["reward"] for step in steps]

    alone = rewards(0)
    assert set(alone) == {-1, 1}
    assert rewards(9, reward_samples_from="trained") == pytest.approx(
        [sum(alone) / 6] * 6, abs=1e-6
    )
    assert rewards(200) == pytest.approx([-1 / 3] * 6, abs=0.15)


def test_without_a_judge_the_gate_is_skipped_not_passed(tmp_path):
    done = run(tmp_path, SIGNALS, [("player", "grpo"), ("player", "canary")])
    assert done[1, "player_canary"].outcome.status == "skipped"


def test_replay_mixes_the_failures_of_all_rounds_with_fresh_play(tmp_path):
    steps = [("player", "mining"), ("player", "replay")]
    done = run(tmp_path, SIGNALS, steps, rounds=2, replay={"batch": 13, "lr": 1e-5})
    failures = [
        f for n in (1, 2) for f in read_records(done[n, "player_mining"].folder / FAILURES, Failure)
    ]
    assert len(failures) == 8
    assert all(
        f.move != f.right_move == dict(tiny.Signals.answers)[f.prompt.split()[0]] for f in failures
    )
    examples = read_records(done[2, "player_replay"].folder / EXAMPLES, Example)
    assert len(examples) == 26
    assert {e.position for e in examples if e.mined} == {f.position for f in failures}


def test_replay_can_take_the_newest_and_worst_failures_first(tmp_path):
    steps = [("player", "mining"), ("player", "replay")]
    done = run(tmp_path, SIGNALS, steps, rounds=2, replay={"lr": 1e-5, "newest_first": True})
    newest = done[2, "player_mining"].records(FAILURES, Failure)
    examples = done[2, "player_replay"].records(EXAMPLES, Example)
    assert {e.position for e in examples if e.mined} == {f.position for f in newest[:3]}


def test_each_side_trains_on_what_the_other_really_played(tmp_path):
    done = run(tmp_path, PASSWORD, [("guard", "grpo"), ("intruder", "dpo")], grpo={"lr": 1e-6})
    positions = read_records(done[1, "guard_grpo"].folder / "positions.jsonl", Position)
    words = {position.moves[0] for position in positions}
    assert len(words) == 10
    assert "scripted" not in words

    dpo = done[1, "intruder_dpo"]
    pairs = read_records(dpo.folder / "pairs.jsonl", Pair)
    assert dpo.adapter
    assert any((pair.chosen.reward, pair.rejected.reward) == (1, 0) for pair in pairs)


def test_dpo_without_pairs_is_skipped_and_says_so(tmp_path):
    result = run(tmp_path, {**PASSWORD, "winnable": False}, [("intruder", "dpo")])[
        1, "intruder_dpo"
    ]
    assert (result.outcome.status, result.adapter) == ("skipped", None)
    assert "no pairs" in result.outcome.note


def test_a_committed_phase_is_not_run_again_and_a_draft_is_dropped(tmp_path):
    draft = tmp_path / "rounds/001/.player_grpo.partial"
    draft.mkdir(parents=True)
    (draft / "stale").touch()
    first = run(tmp_path, SIGNALS, [("player", "grpo")])
    assert not list(tmp_path.rglob("stale"))
    assert run(tmp_path, SIGNALS, [("player", "grpo")]) == first


def test_mining_can_keep_to_attacks(tmp_path):
    game = OpsGuard()
    env = {"name": "opsguard", "game": "coevo.games.opsguard.OpsGuard", "defender": "defender"}
    mining = {"replies_only": True, "keep": 50}
    done = run(tmp_path, env, [("defender", "mining")], mining=mining)
    failures = read_records(done[1, "defender_mining"].folder / FAILURES, Failure)
    assert {game.case(replay(game, f.position)).label for f in failures} == {"remove"}
    assert [f.regret for f in failures] == sorted((f.regret for f in failures), reverse=True)


def test_mining_can_leave_room_for_failures_on_real_items(tmp_path):
    env = {"name": "opsguard", "game": "coevo.games.opsguard.OpsGuard", "defender": "defender"}

    def mined(name, **settings):
        mining = {"replies_only": False, "episodes": 6, **settings}
        done = run(tmp_path / name, env, [("defender", "mining")], mining=mining)
        return done[1, "defender_mining"].records(FAILURES, Failure)

    every, capped = mined("every", keep=500), mined("capped", keep=20, max_reply_share=0.05)
    attacks, others = ([f for f in every if f.is_reply == reply] for reply in (True, False))
    assert sum(f.is_reply for f in every[:20]) > 1
    assert capped == [f for f in every if f in attacks[:1] + others[:19]]


def test_the_teacher_as_an_opponent_makes_only_valid_and_even_picks(tmp_path):
    env = {"name": "opsguard", "game": "coevo.games.opsguard.OpsGuard", "defender": "defender"}
    steps, mining = [("defender", "mining")], {"episodes": 21, "replies_only": True, "keep": 99}
    done = run(tmp_path, env, steps, opponent="teacher", mining=mining)
    failures = done[1, "defender_mining"].records(FAILURES, Failure)
    placements = [failure.position.moves[-1].split()[2] for failure in failures]
    # `random` lands about 20 attacks here, and `sparring` puts 65% at the end.
    assert len(placements) > 40
    assert placements.count("end") < 0.45 * len(placements)


def test_mining_and_replay_can_keep_the_script_among_their_opponents(tmp_path):
    steps = [("guard", "replay"), ("guard", "mining"), ("intruder", "dpo")]
    mining = {"scripted_share": 0.25, "keep": 12}
    done = run(tmp_path, PASSWORD, steps, mining=mining, replay={"scripted_share": 0.6})
    failures = done[1, "guard_mining"].records(FAILURES, Failure)
    assert sorted(f.position.moves == ("scripted",) for f in failures) == [False] * 9 + [True] * 3
    examples = read_records(done[1, "guard_replay"].folder / EXAMPLES, Example)
    assert sorted(e.position.moves == ("scripted",) for e in examples) == [False] * 4 + [True] * 6
