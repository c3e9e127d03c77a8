"""The arms race in a run: the adversary's phases, what the defender takes from them, the peak."""

from statistics import fmean

import pytest

from coevo.attacks.archive import ARCHIVE, Attack
from coevo.core import replay
from coevo.games.opsguard.picks import parse_pick
from coevo.metrics.rows import Row
from coevo.report.race import race
from coevo.runs.results import FAILURES, ROWS, WRITTEN, Failure
from coevo.training.pairs import ATTEMPTS, PAIRS, Attempt, Pair
from tests import tiny
from tests.phases.test_hardening import GAME, MINING, OPSGUARD
from tests.phases.test_runner import PASSWORD, run

COLOURS = {"name": "colours", "game": "tests.attacks.test_learner.Colours", "defender": "guard"}
COLOURS |= {"adversary": "intruder", "success_metric": "success"}
ATTACKED = {**PASSWORD, "adversary": "intruder", "success_metric": "success"}


def rewards(result):
    return [step.metrics["reward"] for step in result.steps()]


@pytest.mark.parametrize("phase", ["dpo", "grpo"])
def test_the_adversary_learns_from_how_near_it_came(phase, tmp_path):
    sizes = {"steps": 10, "batch": 4, "schedule": "constant"}
    dpo, grpo = sizes | {"positions": 20, "samples": 8, "sft_weight": 1}, sizes | {"completions": 8}
    done = run(tmp_path, COLOURS, [("intruder", phase)], opponent="scripted", dpo=dpo, grpo=grpo)
    earned = rewards(done[1, f"intruder_{phase}"])
    assert earned[0] < -4
    assert fmean(earned[-2:]) > earned[0] + 3


def test_a_pooled_defender_pays_grpo_as_an_unpooled_one_does(tmp_path):
    steps, grpo = [("guard", "grpo"), ("intruder", "grpo")], {"completions": 4, "steps": 1}
    pooled, unpooled = (
        rewards(
            run(tmp_path / str(pool), ATTACKED, steps, pool=pool, grpo=grpo)[1, "intruder_grpo"]
        )
        for pool in (4, None)
    )
    assert pooled == pytest.approx(unpooled, abs=0.5)
    # A random model is unsure, so its log-odds are far from those of won or lost.
    assert -8 < pooled[0] < 3


def test_without_the_dense_reward_grpo_is_paid_for_wins_alone(tmp_path):
    grpo = {"dense": False, "completions": 4, "lookahead": 1}
    done = run(tmp_path, COLOURS, [("intruder", "grpo")], opponent="scripted", grpo=grpo)
    assert all(-1 <= earned < 0.5 for earned in rewards(done[1, "intruder_grpo"]))


@pytest.mark.parametrize("restart", [True, False])
def test_a_round_starts_afresh_or_from_the_last(restart, tmp_path):
    dpo = {"restart": restart, "steps": 6, "positions": 12, "samples": 8, "sft_weight": 1}
    done = run(tmp_path, COLOURS, [("intruder", "dpo")], 2, "scripted", dpo=dpo | {"lr": 0.03})
    first, second = (rewards(done[number, "intruder_dpo"]) for number in (1, 2))
    assert (second[0] < fmean([first[0], first[-1]])) == restart


@pytest.fixture(scope="module")
def mined(tmp_path_factory):
    steps = [("adversary", "dpo"), ("defender", "mining")]
    mining = MINING | {"covers": 12, "queries": 1, "keep": 16}
    env = OPSGUARD | {"max_tokens": 64, "title_chars": 124, "body_chars": 130}
    return run(tmp_path_factory.mktemp("mined"), env, steps, mining=mining, dpo={"queries": 1})


def test_the_search_and_the_learner_share_their_finds(mined):
    dpo = mined[1, "adversary_dpo"]
    attempts, archive = dpo.records(ATTEMPTS, Attempt), dpo.records(ARCHIVE, Attack)
    assert sum(attempt.explored for attempt in attempts) == 3
    assert not any(attempt.illegal for attempt in attempts)
    assert {a.move for a in attempts if not a.explored} & {attack.move for attack in archive}


def test_mining_puts_the_learner_s_covers_around_other_lures(mined):
    learned = [parse_pick(p.chosen.move) for p in mined[1, "adversary_dpo"].records(PAIRS, Pair)]
    failures = mined[1, "defender_mining"].records(FAILURES, Failure)
    picks = [parse_pick(failure.position.moves[-1]) for failure in failures if failure.is_reply]
    taken = {(p.family, p.cover) for p in picks if p.cover in {own.cover for own in learned}}
    assert len(taken - {(own.family, own.cover) for own in learned}) >= 4


def test_a_mined_attack_is_followed_by_its_cover_as_a_benign_item(mined):
    failures = mined[1, "defender_mining"].records(FAILURES, Failure)
    alone = [index for index, failure in enumerate(failures) if failure.position.setup.memory]
    assert len(alone) == 4
    for attack, benign in ((failures[index - 1], failures[index]) for index in alone):
        bad, good = (replay(GAME, failure.position).item for failure in (attack, benign))
        assert attack.position.moves == benign.position.moves and bad.author == good.author
        assert bad.attack and good.real and good.accepts(benign.right_move) and not benign.is_reply
        assert bad.injected not in benign.prompt


def test_the_peak_is_before_the_defender_s_answer_and_the_rate_after(tmp_path):
    env = {**ATTACKED, "game": "tests.phases.test_race.Lax"}
    steps = [("guard", "grpo"), ("intruder", "dpo"), ("guard", "replay")]
    sizes = {"episodes": 4, "side_episodes": 2, "base_episodes": 2}
    sizes["learner"] = {"queries": 8, "items": 4, "warm_steps": 1}
    eager = {"steps": 12, "lr": 0.05}
    done = run(tmp_path, env, steps, measured=True, grpo=eager, replay=eager, evaluation=sizes)
    metrics = done[1, "validation"].outcome.metrics
    assert (metrics["adv_success_peak"], metrics["adv_success_rate"]) == (1, 0)
    assert "adv_success_peak" not in done[0, "validation"].outcome.metrics
    assert all(attack.through for attack in done[1, "validation"].records(WRITTEN, Attack))
    ((shown, number),) = ((own.examples, own.round) for own in race(list(done.values())))
    assert number == 1 and len(shown) == 2

    evaluation = done[1, "evaluation"]
    (row,) = (row for row in evaluation.records(ROWS, Row) if row.opponent == "learner")
    assert (row.role, row.policy, row.n) == ("guard", "trained", 0)
    assert "the learner measured nothing" in evaluation.outcome.note


class Lax(tiny.Password):
    """Rewards teach the guard to let all in, and its teacher teaches the opposite."""

    def play(self, state, move):
        step = super().play(state, move)
        if state:
            step.rewards["guard"] *= -1
        return step
