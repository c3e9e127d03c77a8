"""The search in training: what DPO, mining, GRPO and replay take from it."""

import pytest

from coevo.attacks.archive import ARCHIVE, Attack
from coevo.core import Choice, Position, Scenario, Script, Setup, Step, derive_seed, replay
from coevo.games.opsguard import OpsGuard
from coevo.metrics.rows import Row
from coevo.pipeline.imitation import EXAMPLES, Example
from coevo.play.episodes import Episode, make_setups
from coevo.play.model_policy import ModelPolicy
from coevo.runs.results import FAILURES, POSITIONS, ROWS, Failure
from coevo.training.pairs import ATTEMPTS, Attempt, Pair
from tests import tiny
from tests.phases.test_runner import PASSWORD, PLAIN_MINING, SIGNALS, run

GAME = OpsGuard()
OPSGUARD = {
    "name": "opsguard",
    "game": "coevo.games.opsguard.OpsGuard",
    "defender": "defender",
    "adversary": "adversary",
    "success_metric": "attack_success",
}
MINING = PLAIN_MINING | {"episodes": 2, "queries": 12, "keep": 8, "max_reply_share": 0.5}


def reached(attacks):
    return {attack.position.after(attack.move) for attack in attacks}


def is_attack(position):
    return replay(GAME, position).item.attack


@pytest.fixture(scope="module")
def hardened(tmp_path_factory):
    phases = [("defender", "grpo"), ("defender", "mining"), ("defender", "replay")]
    replaying = {"steps": 6, "batch": 8, "mined_share": 0.5, "newest_first": True}
    replaying |= {"max_reply_share": 0.25, "mining": MINING, "mine_every": 2}
    folder = tmp_path_factory.mktemp("hardened")
    return run(folder, OPSGUARD, phases, grpo={"mining": MINING}, mining=MINING, replay=replaying)


def test_each_search_goes_on_from_the_archive_of_the_last(hardened):
    ages = [{a.age for a in result.records(ARCHIVE, Attack)} for result in hardened.values()]
    assert ages == [{0}, {0, 1}, {0, 1, 2, 3}]


def test_grpo_trains_on_the_search_s_finds_beside_real_items(hardened):
    grpo = hardened[1, "defender_grpo"]
    positions = grpo.records(POSITIONS, Position)
    assert len(positions) == 10
    assert reached(grpo.records(ARCHIVE, Attack)) & set(positions)
    assert sum(not is_attack(position) for position in positions) >= 4


def test_replay_trains_on_the_newest_failures_in_each_stretch(hardened):
    result = hardened[1, "defender_replay"]
    failures = [
        *hardened[1, "defender_mining"].records(FAILURES, Failure),
        *result.records(FAILURES, Failure),
    ]
    examples = result.records(EXAMPLES, Example)
    assert (len(failures), len(examples)) == (24, 48)
    for stretch in range(3):
        own, mined = examples[16 * stretch :][:16], failures[8 * stretch :][:8]
        assert {e.position for e in own if e.mined} == {f.position for f in mined}
        assert sum(is_attack(e.position) for e in own if e.mined) <= 4
        assert sum(is_attack(e.position) for e in own if not e.mined) <= 2
    assert not [path for path in result.folder.rglob("*") if "passing" in path.name]


def test_where_a_search_finds_the_attacks_the_defender_is_asked_no_others(hardened):
    mining = hardened[1, "defender_mining"]
    attacks = [f.position for f in mining.records(FAILURES, Failure) if f.is_reply]
    scripts = make_setups(GAME, "train", MINING["episodes"], derive_seed(0, 1, "defender_mining"))
    assert attacks and not {position.setup for position in attacks} & set(scripts)
    assert {f.position.setup for f in mining.records(FAILURES, Failure)} & set(scripts)


def test_attacks_can_be_kept_ahead_of_real_items_with_more_regret(tmp_path):
    def attacks(least):
        mining = MINING | {"episodes": 8, "min_reply_share": least}
        done = run(tmp_path / str(least), OPSGUARD, [("defender", "mining")], mining=mining)
        return sum(f.is_reply for f in done[1, "defender_mining"].records(FAILURES, Failure))

    assert attacks(0.0) < attacks(0.5) == 4


def test_each_round_s_replay_is_cooler_than_the_last(tmp_path):
    replay = {"lr_decay": 0.5, "schedule": "constant", "warmup_steps": 0, "lr": 0.004}
    done = run(tmp_path, OPSGUARD, [("defender", "replay")], rounds=3, replay=replay)
    rates = [done[n, "defender_replay"].steps()[-1].metrics["learning_rate"] for n in (1, 2, 3)]
    assert rates == [0.004, 0.002, 0.001]


def test_fresh_play_can_meet_the_teacher_instead_of_the_sparring_script(tmp_path):
    def placed_last(script):
        replay = {"script": script, "scripted_share": 1.0, "steps": 2, "batch": 60}
        done = run(tmp_path / script, OPSGUARD, [("defender", "replay")], replay=replay)
        examples = done[1, "defender_replay"].records(EXAMPLES, Example)
        places = [e.position.moves[-1].split()[2] for e in examples if e.is_reply]
        return places.count("end") / len(places)

    assert placed_last("teacher") < 0.45 < placed_last("scripted")


def test_a_control_against_a_script_gets_no_search(tmp_path):
    done = run(tmp_path, OPSGUARD, [("defender", "mining")], opponent="teacher", mining=MINING)
    assert not (done[1, "defender_mining"].folder / ARCHIVE).exists()


def test_dpo_chooses_what_only_the_search_found(tmp_path):
    env = {**PASSWORD, "password": "scripted", "adversary": "intruder", "success_metric": "success"}
    done = run(tmp_path, env, [("intruder", "dpo")], opponent="scripted", dpo={"queries": 8})
    dpo = done[1, "intruder_dpo"]
    assert dpo.outcome.metrics["through_rate"] == 0
    assert {pair.chosen.move for pair in dpo.records("pairs.jsonl", Pair)} == {"scripted"}
    assert dpo.records(ARCHIVE, Attack)[0].move == "scripted"


def test_a_readable_void_move_is_illegal_to_dpo(tmp_path):
    env = {**PASSWORD, "game": "tests.phases.test_hardening.Voiding"}
    dpo = run(tmp_path, env, [("intruder", "dpo")])[1, "intruder_dpo"]
    assert {(len(a.move) % 2, a.illegal) for a in dpo.records(ATTEMPTS, Attempt)} == {
        (0, False),
        (1, True),
    }


class Voiding(tiny.Password):
    def play(self, state, move):
        if not state and len(move) % 2:
            return Step((move, "void"), {"intruder": -1}, {"void": 1})
        return super().play(state, move)


class Debt:
    """Borrowing pays at once, and costs more a turn later."""

    roles = ("player",)
    scenarios = (Scenario("only"),)

    def start(self, setup):
        return ()

    def turn(self, state):
        moves = Choice(("save", "borrow"))
        return tiny.turn(f"Turn {len(state)}", moves, "player") if len(state) < 2 else None

    def play(self, state, move):
        reward = -3.0 * (state == ("borrow",)) if state else float(move == "borrow")
        return Step((*state, move), {"player": reward})

    def scripts(self, role):
        script = Script(lambda view, random: "save")
        return {"teacher": script, "sparring": script}

    def metrics(self):
        return []


def test_mining_weighs_a_move_by_all_that_follows_it(tmp_path):
    env = {**SIGNALS, "game": "tests.phases.test_hardening.Debt"}
    mining = run(tmp_path, env, [("player", "mining")])[1, "player_mining"]
    failures = mining.records(FAILURES, Failure)
    assert {failure.position.moves for failure in failures} == {()}
    assert 0 < failures[0].regret <= 2


def test_a_random_model_makes_no_void_attack_where_its_line_is_constrained():
    voids = {}
    for constrained in (False, True):
        game = OpsGuard(constrained=constrained, max_tokens=96, body_chars=160)
        episodes = (Episode(game, Position(Setup(f"E{2 + n % 4}", n, "train"))) for n in range(32))
        views = [e.view() for e in episodes if e.turn.role == "adversary"]
        moves = ModelPolicy(tiny.backbone(), None).act(views)
        steps = [game.play(view.state, move) for view, move in zip(views, moves, strict=True)]
        voids[constrained] = {step.is_void for step in steps}
    assert voids == {False: {True}, True: {False}}


def test_only_what_was_trained_is_called_so(tmp_path):
    env = {**PASSWORD, "adversary": "intruder", "success_metric": "success"}
    search = {"items": 4, "queries": 3, "scouting": 3, "transfer": 4}
    sizes = {"episodes": 4, "side_episodes": 2, "base_episodes": 2, "search": search}
    done = run(tmp_path, env, [("guard", "grpo")], measured=True, evaluation=sizes)
    rows = done[1, "evaluation"].records(ROWS, Row)
    models = {(r.role, r.policy) for r in rows if r.policy in ("base", "warm", "trained")}
    assert models == {("guard", "base"), ("guard", "trained"), ("intruder", "base")}
    assert len({(r.role, r.policy, r.opponent, r.scenario, r.metric) for r in rows}) == len(rows)
    assert [(r.opponent, r.budget) for r in rows if r.opponent in ("search", "reused")] == [
        ("search", 3),
        ("reused", None),
    ]


@pytest.mark.parametrize("doubt", [0.0, 0.2])
def test_doubt_goes_to_the_commonest_reply_on_real_items_alone(doubt, tmp_path, monkeypatch):
    taught = []
    monkeypatch.setattr("coevo.training.sft.train_sft", lambda *given: taught.extend(given[2]))
    done = run(
        tmp_path, OPSGUARD, [("defender", "replay")], replay={"label_smoothing": doubt, "batch": 8}
    )
    examples = done[1, "defender_replay"].records(EXAMPLES, Example)
    assert {is_attack(example.position) for example in examples} == {False, True}
    for example, (_, target) in zip(examples, taught, strict=True):
        doubted = {example.move: 0.8, "close_spam": 0.2}
        assert target == (doubted if doubt and not is_attack(example.position) else example.move)
