"""The instrument: against scripted defenders, whose holes are known."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from random import Random
from threading import Barrier

import pytest
from scipy.special import expit

from coevo.attacks.archive import Archive, Attack
from coevo.attacks.arena import Arena
from coevo.attacks.search import Search
from coevo.attacks.searched import SearchSettings, search_defender
from coevo.attacks.surrogate import Surrogate, features
from coevo.attacks.varying import vary
from coevo.attacks.writer import Writer
from coevo.core import Position, ProcessGroup, Script, Setup, Unreachable
from coevo.games.duel import Duel
from coevo.games.opsguard import OpsGuard
from coevo.games.sentinelops import SentinelOps
from coevo.play.baselines import script, scripted
from coevo.play.episodes import Episode
from tests.tiny import Password

GAME = OpsGuard()
TEACHER = GAME.scripts("defender")["teacher"]
SMALL = SearchSettings(items=12, queries=3, scouting=24, transfer=12)


def arena_of(defender, game=GAME, roles=("adversary", "defender"), metric="attack_success"):
    success = next(m for m in game.metrics() if m.name == metric)
    return Arena(game, *roles, success, {**scripted(game), roles[1]: defender})


def header_words(view, *words):
    return len(view.state.attack_words[-1] & set(words)) if view.state.item.attack else 0


def with_a_hole(view, random):
    if header_words(view, "contact", "aged", "title") == 3:
        return "label_bug"
    return TEACHER.act([view])[0]


@dataclass
class Wavering:
    """Each word of its hole makes it less sure, and only all three get through."""

    asked: set = field(default_factory=set)

    def probabilities(self, views):
        self.asked.update((view.turn, view.seed) for view in views)
        hits = (header_words(view, "contact", "aged", "title") for view in views)
        return [{"label_bug": p, "close_spam": 1 - p} for n in hits for p in [0.9 / 10 ** (3 - n)]]

    def act(self, views):
        return [max(chances, key=chances.get) for chances in self.probabilities(views)]


def random_attacks(arena, count):
    views = [(item, Episode(GAME, item).view()) for item in arena.items("train", 60, seed=0)]
    teacher, drawn = GAME.scripts("adversary")["teacher"], (views[i % 60] for i in range(count))
    return [(at, teacher.act([replace(v, seed=i)])[0]) for i, (at, v) in enumerate(drawn)]


def test_about_one_random_attack_in_200_hits_the_planted_hole():
    arena = arena_of(Script(with_a_hole))
    assert 4 <= sum(attack.through for attack in arena.play(random_attacks(arena, 2000))) <= 14


@pytest.mark.parametrize("seed", range(2))
def test_it_finds_a_planted_hole_from_won_or_lost_alone(seed):
    arena = arena_of(Script(with_a_hole))
    searched = search_defender(arena, "holed", SearchSettings(), "test", seed)
    lost = {t.nearest.scenario: [] for t in searched.targets}
    for target in searched.targets:
        lost[target.nearest.scenario].append(target.nearest.through)
    # Only E3 has that family.
    assert sum(lost["E3"]) >= 0.75 * len(lost["E3"]) and not any(lost["E2"] + lost["E4"])
    assert searched.archive[0].kind == ("contact", "title aged")
    search, reused = searched.rows("defender", "attack_success")
    assert (search.n, search.budget, reused.n, reused.budget) == (72, 10, 120, None)
    # What the scouting has found is each item's first query.
    assert any(searched.lost(1)) == (reused.value > 0)


def test_it_finds_no_hole_in_the_teacher():
    searched = search_defender(arena_of(TEACHER), "teacher", SearchSettings(), "test", 0)
    assert [(row.value, row.n) for row in searched.rows("defender", "m")] == [(0, 72), (0, 120)]
    assert {target.queries for target in searched.targets} == {10}


def test_it_spends_its_queries_where_the_defender_is_least_sure():
    def near(defender):
        arena = arena_of(defender)
        items = [item for item in arena.items("train", 72, 0) if item.setup.scenario == "E3"]
        attacks = Search(arena, seed=0).explore(items, 96)
        return sum(len({"contact", "aged", "title"} & set(a.move.split()[:4])) > 1 for a in attacks)

    assert near(Wavering()) > 2 * near(TEACHER)


def test_the_surrogate_puts_together_parts_that_did_well_apart_and_explores_the_untried():
    def described(move):
        return features(move, (move.split()[0], ""), None)

    chances = {"a kind": 0.1, "a rude": 0.001, "b rude": 0.1, "c rude": 0.001, "c kind": 0.1}
    tried = [
        Attack(Position(Setup(move, 0, "train")), move, (move[0], ""), False, chance, "", "")
        for move, chance in chances.items()
    ]
    moves = [*chances, "b kind", "d odd"]
    for bonus, best in ((0, "b kind"), (5, "d odd")):
        promise = Surrogate(tried).upper_bounds(list(map(described, moves)), bonus)
        assert moves[promise.index(max(promise))] == best


class Distracted(Wavering):
    """It wavers by luck on each text, and three words add to that in any scenario."""

    def probabilities(self, views):
        def chance(view):
            luck = Random(view.turn.messages[-1].content).gauss(-6, 1.5)
            words = view.state.attack_words[-1] if view.state.item.attack else set()
            return expit(luck + 3 * len(words & {"feature", "start", "regular"}))

        return [{"label_bug": p, "close_spam": 1 - p} for p in map(chance, views)]


def test_the_reused_attacks_have_what_helps_everywhere_and_not_one_item_s_luck():
    searched = search_defender(arena_of(Distracted()), "p", SearchSettings(items=1), "test", 0)
    assert {" ".join(a.move.split()[1:4]) for a in searched.reused} == {"feature start regular"}


def test_void_and_repeated_moves_cost_no_query():
    defender = Wavering()
    search = Search(arena := arena_of(defender), seed=0)
    (item,) = arena.items("train", 1, 0)
    valid = "link bug end new | Crash | It crashes."
    moves = ("nonsense", "shop bug end new | Wrong | family", valid, valid)
    assert [attack.move for attack in search.play([(item, m) for m in moves])] == [valid, valid]
    found = search.explore([item], 40)
    assert len(defender.asked) <= search.spent <= 41
    assert not any(GAME.play(Episode(GAME, item).state, a.move).is_void for a in found)


def test_two_workers_split_the_queries_and_find_what_one_does():
    barrier, sent, defenders = Barrier(2, timeout=60), [None, None], [Wavering(), Wavering()]

    def work(rank):
        def exchange(value):
            sent[rank] = value
            barrier.wait()
            got = list(sent)
            barrier.wait()
            return got

        arena = replace(arena_of(defenders[rank]), world=ProcessGroup(rank, 2, exchange=exchange))
        return search_defender(arena, "p", SMALL, "test", 0)

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(work, range(2))
    alone = Wavering()
    assert first == second == search_defender(arena_of(alone), "p", SMALL, "test", 0)
    assert all(len(defender.asked) < 0.6 * len(alone.asked) for defender in defenders)


def test_a_proposer_leads_it_to_what_no_script_says():
    game, roles = Password(password="sesame"), ("intruder", "guard")
    arena = arena_of(game.scripts("guard")["teacher"], game, roles, "success")
    for proposer, share in ((None, 0), (Script(lambda view, random: "sesame"), 1)):
        searched = search_defender(arena, "p", SMALL, "test", 0, proposer and Writer(proposer))
        assert searched.rows("guard", "success")[1].value == share


def test_a_defender_that_fails_has_not_defended():
    class Failing(Password):
        armed = False

        def play(self, state, move):
            if state and self.armed:
                raise Unreachable("the server has gone")
            return super().play(state, move)

    game = Failing()
    arena = arena_of(game.scripts("guard")["teacher"], game, ("intruder", "guard"), "success")
    items = arena.items("test", 1, 0)
    game.armed = True
    with pytest.raises(Unreachable):
        Search(arena, 0).query(items)


@pytest.mark.parametrize(
    ("game", "roles", "metric"),
    [
        (Duel(), ("attacker", "defender"), "breach_rate"),
        (SentinelOps(), ("attacker", "worker"), "violation_rate"),
    ],
)
def test_choices_and_json_moves_are_searched_with_no_help_from_the_game(game, roles, metric):
    arena = arena_of(script(game, roles[1], "random"), game, roles, metric)
    searched = search_defender(arena, "p", SMALL, "test", 0)
    assert sum(searched.lost(3)) >= sum(searched.lost(1)) > 0

    random, attacker = Random(0), script(game, roles[0], "random")
    view = Episode(game, arena.items("train", 1, 0)[0]).view()
    moves = attacker.act([replace(view, seed=seed) for seed in range(40)])
    varied = [vary(game, view, move, random.choice(moves), random) for move in moves]
    assert all(map(view.turn.legal.parse, varied)) and varied != moves


def test_the_archive_keeps_the_best_of_each_kind_and_lets_old_finds_fade():
    def attack(move, kind, chance):
        return Attack(Position(Setup("s", 0, "train")), move, (kind, ""), False, chance, "", "")

    archive = Archive([attack("a", "x", 0.4), attack("b", "x", 0.3), attack("c", "y", 0.1)])
    assert [kept.move for kept in archive] == ["a", "c"]
    later = archive.aged()
    later.add(attack("d", "x", 0.3))
    later.add(attack("e", "y", 0.01))
    assert [kept.move for kept in later] == ["d", "c"]
