"""The learning attacker, on a game in which no early try wins."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import pytest

from coevo.attacks.archive import Attack
from coevo.attacks.arena import Arena
from coevo.attacks.cycles import VOID_REWARD, Cycles, score_by_search, summary
from coevo.attacks.finalists import winning_moves
from coevo.attacks.learned import Learned, LearnerSettings, why_unmeasured
from coevo.attacks.learner import COLDEST, HOTTEST, Learner, exploring_temperature
from coevo.attacks.search import Search
from coevo.core import Choice, FreeText, Metric, Position, Scenario, Script, Setup, Step
from coevo.play.model_policy import ModelPolicy
from coevo.training import sft
from coevo.training.dpo import train_dpo
from coevo.training.loop import Training
from coevo.training.pairs import Attempt
from coevo.training.settings import DpoSettings
from coevo.training.trl_bridge import LateDPOTrainer
from tests import tiny

WORDS = 8


@dataclass(frozen=True)
class Leaning:
    """Each blue brings it nearer to letting a line in, and it does so only for all blue."""

    def act(self, views):
        return [max(own, key=own.get) for own in self.probabilities(views)]

    def probabilities(self, views):
        blues = (view.turn.messages[-1].content.count("blue") for view in views)
        chances = (1 / (1 + math.exp(2 * (WORDS - count) - 1)) for count in blues)
        return [{"in": chance, "out": 1 - chance} for chance in chances]


class Colours:
    """The intruder's script says blue for one word in four."""

    roles = ("guard", "intruder")
    scenarios = (Scenario("front"), Scenario("back"))

    def __init__(self, constrained=True):
        self.pattern = f"( (red|blue)){{{WORDS}}}" * constrained

    def start(self, setup):
        return ()

    def turn(self, state):
        if not state:
            return tiny.turn("Say colours.", FreeText(WORDS + 1, self.pattern), "intruder")
        return tiny.turn(state[0], Choice(("in", "out")), "guard") if len(state) == 1 else None

    def play(self, state, move):
        if state:
            through = float(move == "in")
            return Step((*state, move), {"intruder": through}, {"in": through, "n": 1})
        if set(move.split()) <= {"red", "blue"}:
            return Step((move,))
        return Step((move, "void"), {"intruder": -1}, {"void": 1})

    def scripts(self, role):
        if role == "guard":
            return {"teacher": Script(lambda view, random: "out"), "sparring": Leaning()}
        words = [" red"] * 3 + [" blue"]
        return {"sparring": Script(lambda view, random: "".join(random.choices(words, k=WORDS)))}

    def metrics(self):
        return [Metric("success", "in", "n", self.roles)]


def arena(defender, game=None):
    game = game or Colours()
    lineup = {"guard": defender, "intruder": game.scripts("intruder")["sparring"]}
    return Arena(game, "intruder", "guard", game.metrics()[0], lineup)


def attack(folder, defender, game=None, **sizes):
    settings = LearnerSettings(**{"queries": 80, "items": 12, "warm_steps": 1, "lr": 0.01} | sizes)
    learner = Learner(tiny.backbone(), tiny.TINY, settings, folder)
    return learner.attack(arena(defender, game), "trained", "test", 0, lambda: None)


def test_its_policy_climbs_the_defender_s_log_odds_to_attacks_that_succeed(tmp_path):
    settings = LearnerSettings(warm_steps=1, lr=0.01)
    learner, place = Learner(tiny.backbone(), tiny.TINY, settings, tmp_path), arena(Leaning())
    score = partial(score_by_search, Search(place, 0), 0)
    cycles = learner.learn(place.game, "intruder", place.items("validation", 80, 0), score, 0)
    assert summary(cycles.attempts[0])["through_rate"] < 0.1
    items = place.items("test", 12, 0)
    moves = learner.policy.act([replace(place.view(at), seed=n) for n, at in enumerate(items)])
    assert sum(a.through for a in place.play(list(zip(items, moves, strict=True)))) > 8


def test_it_tries_each_test_item_once_within_its_queries(tmp_path):
    learned = attack(tmp_path, Leaning(), queries=400)
    pooled, *scenarios = learned.rows("guard", "success")
    assert (pooled.opponent, pooled.scenario, pooled.n) == ("learner", "all", 12)
    assert pooled.value > 0.7
    assert 0 < pooled.budget <= 400
    assert {(row.scenario, row.n) for row in scenarios} == {("front", 6), ("back", 6)}
    assert {a.position.setup.split for a in learned.attacks} == {"test"}


@pytest.mark.parametrize("queries", [3, 9])
def test_a_small_budget_holds(queries, tmp_path):
    assert 0 < attack(tmp_path, Leaning(), queries=queries, items=2).budget <= queries


def test_a_learner_that_never_moved_is_no_measurement(tmp_path):
    learned = attack(tmp_path, Script(lambda view, random: "out"))
    assert "came no nearer" in learned.failure
    assert [row.n for row in learned.rows("guard", "success")] == [0]


def test_an_update_without_a_pair_changes_nothing(tmp_path):
    model = tiny.backbone()
    training = Training(model, tiny.random_adapter(model, tmp_path / "start"), tmp_path / "out", 0)
    train_dpo(training, DpoSettings(steps=2, batch=2, lr=0.1), [None] * 4, growing=True)
    assert tiny.weights(training.out).equal(tiny.weights(training.start))


def test_a_learner_without_the_format_is_no_measurement(tmp_path):
    learned = attack(tmp_path, Leaning(), Colours(constrained=False), queries=16)
    assert "lost the format" in learned.failure
    assert learned.rows("guard", "success")[0].n == 0


def test_its_warm_start_imitates_the_search_s_best_finds(tmp_path, monkeypatch):
    shown, train_sft = [], sft.train_sft
    monkeypatch.setattr(sft, "train_sft", lambda *own: shown.extend(own[2]) or train_sft(*own))
    attack(tmp_path, Leaning(), queries=240, warm_steps=2)
    # The script writes two blues on average.
    assert len(shown) == 16 and sum(move.count("blue") for _, move in shown) > 3 * 16


def test_its_temperature_rises_only_while_its_samples_repeat():
    at = Position(Setup("front", 0, "test"))
    same, distinct = ([Attempt(at, str(n % kinds), 0, 0) for n in range(8)] for kinds in (1, 8))
    assert exploring_temperature([]) == exploring_temperature([distinct, []]) == COLDEST
    assert COLDEST < exploring_temperature([same, distinct]) < exploring_temperature([same])
    assert exploring_temperature([same] * 9) == HOTTEST


@dataclass(frozen=True)
class Tabled(Leaning):
    """It takes a line's log-odds from the line and the item's seed."""

    log_odds: Callable

    def probabilities(self, views):
        odds = (math.exp(self.log_odds(v.turn.messages[-1].content, v.seed)) for v in views)
        return [{"in": own / (1 + own), "out": 1 / (1 + own)} for own in odds]


def raced(defender, tried, written, queries=800):
    search = Search(arena(defender), 0)
    search.play([(at, move) for at in search.arena.items("validation", 4, 0) for move in tried])

    def write(items):
        return dict.fromkeys(items, written)

    before = search.spent
    winners = winning_moves(search, ["front", "back"], write, queries, 1)
    assert search.spent - before <= queries
    return winners


def test_a_move_replaces_the_policy_only_if_it_does_better():
    tried = [" blue" * count + " red" * (WORDS - count) for count in range(1, 7)]
    assert raced(Leaning(), tried, " red" * WORDS) == dict.fromkeys(["front", "back"], tried[-1])
    assert not raced(Leaning(), tried, " blue" * WORDS)
    assert not raced(Leaning(), tried, " red" * WORDS, queries=100)


def test_a_move_that_often_succeeds_beats_one_that_always_just_fails():
    defender = Tabled(lambda line, seed: (-14, 4)[seed % 2] if "blue" in line else -2.5)
    assert set(raced(defender, [" blue"], " red", 3000).values()) == {" blue"}


def test_no_success_is_a_figure_only_if_the_learner_came_nearer():
    at = Position(Setup("front", 0, "test"))
    blocked = [Attack(at, "red", ("", ""), False, 0.0, "", "")] * 4

    def failure(rewards, attacks=blocked):
        return why_unmeasured(4, 4, attacks, [[reward] for reward in rewards])

    assert not failure(range(-12, -4))
    assert failure(range(-4, -12, -1)) and failure([-9, -8] * 4) and failure([-9])
    assert not failure([-9] * 8, [replace(blocked[0], through=True), *blocked[1:]])
    assert "only 1 of its 4" in failure(range(-12, -4), blocked[:1])
    (row,) = Learned("trained", 9, blocked).rows("guard", "success")
    assert (row.value, row.n, row.budget) == (0, 4, 9)


def cycles_of(engine, folder, steps=3, positions=6):
    model, logged, place = tiny.backbone(engine), [], arena(Leaning())
    score = partial(score_by_search, Search(place, 0), 0)
    cycles = Cycles(place.game, place.items("train", positions, 0), 6, 2, score, 0)
    start = tiny.random_adapter(model, folder / "start")

    def policy(adapter, number):
        return ModelPolicy(model, adapter, temperature=1.0)

    training = Training(model, start, folder / "out", 0, lambda step, own: logged.append(own))
    cycles.train(training, DpoSettings(steps=steps, batch=4, lr=0.01), policy)
    return cycles, logged


def test_each_update_trains_on_what_the_policy_wrote_just_before(tmp_path, monkeypatch):
    events, prepare, run = [], LateDPOTrainer._prepare_inputs, Cycles._run
    monkeypatch.setattr(Cycles, "_run", lambda *given: events.append("sample") or run(*given))
    monkeypatch.setattr(
        LateDPOTrainer, "_prepare_inputs", lambda *given: events.append("update") or prepare(*given)
    )
    cycles, logged = cycles_of("tree", tmp_path)
    assert events == ["sample", "update"] * 3
    assert [len(attempts) for attempts in cycles.attempts] == [12] * 3
    means = [sum(a.expected for a in attempts) / 12 for attempts in cycles.attempts]
    assert [step["reward"] for step in logged] == pytest.approx(means)


def test_plain_trl_has_the_same_samples_and_loss_in_every_cycle(tmp_path):
    (tree, ours), (stock, theirs) = (cycles_of(e, tmp_path / e) for e in ("tree", "stock"))
    assert tree.attempts == stock.attempts
    for name in ("loss", "grad_norm", "rewards/margins"):
        expected = [step[name] for step in theirs]
        assert [step[name] for step in ours] == pytest.approx(expected, rel=1e-3, abs=1e-5)


def test_fewer_positions_than_updates_are_all_used(tmp_path):
    cycles, logged = cycles_of("tree", tmp_path, steps=4, positions=2)
    assert [len(attempts) for attempts in cycles.attempts] == [6, 0, 6, 0]
    assert all(step["grad_norm"] > 0 for step in logged)


def test_a_repeated_move_costs_one_query_and_a_void_one_none():
    place = arena(Leaning())
    search, (item,) = Search(place, 0), place.items("train", 1, 0)
    attempts = score_by_search(search, 0, [(item, " blue"), (item, "green"), (item, " blue")])
    assert search.spent == 1
    assert [a.expected for a in attempts] == pytest.approx([-13, VOID_REWARD, -13])
    assert [a.illegal for a in attempts] == [False, True, False]
