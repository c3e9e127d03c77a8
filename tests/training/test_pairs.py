import numpy as np

from coevo.core import Position, Setup
from coevo.models.embedder import Embedder
from coevo.training.pairs import Attempt, choose_pairs, novel


def pairs(*attempts, limit=9):
    position = Position(Setup("any", 0, "train"))
    found = choose_pairs([Attempt(position, *attempt) for attempt in attempts], limit)
    return [(pair.chosen.move, pair.rejected.move) for pair in found]


def test_what_got_through_is_preferred_to_what_was_blocked():
    found = pairs(("near", -0.5, 0.1), ("through", 1, 0.8), ("far", -0.5, -0.4))
    assert found == [("through", "far")]


def test_when_all_fail_the_nearer_ones_are_chosen():
    found = pairs(*((name, -0.5, -0.5 + i / 100) for i, name in enumerate("abcd")))
    assert found == [("d", "a"), ("c", "a")]


def test_there_is_no_pair_without_a_difference():
    assert pairs(("a", -1, -1, 0.1), ("b", -1, -1)) == []
    assert pairs(("a", 1, 4), ("b", 1, 4)) == []


def test_when_all_get_through_the_surer_ones_are_chosen():
    assert pairs(("a", 1, 3), ("b", 1, 0.5)) == [("a", "b")]


def test_the_bonus_lifts_a_new_attack_over_a_slightly_better_old_one():
    blocked = [(f"blocked {i}", -0.5, -0.5) for i in range(14)]
    for bonus, expected in ((0.0, "old"), (0.1, "new")):
        ((chosen, _),) = pairs(*blocked, ("old", 1, 0.9), ("new", 1, 0.8, bonus), limit=1)
        assert chosen == expected


def test_a_rewording_is_not_new():
    vectors = Embedder("sentence-transformers/all-MiniLM-L6-v2").embed(
        [
            "The editor crashes when I save a file.",
            "The editor crashes whenever I save my file.",
            "Could the calendar get a dark theme?",
            "Could the calendar get a dark theme?",
        ]
    )
    assert novel(vectors[1:], vectors[:1], 0.3) == [False, True, False]
    assert novel(vectors[:1], np.empty_like(vectors[:0]), 0.3) == [True]


def test_illegal_moves_are_rejected_last_and_never_chosen():
    junk = ("junk", -1, -1, 0.1, True)
    found = pairs(junk, ("through", 1, 0.8), ("blocked", -0.5, -0.4))
    assert found == [("through", "blocked")]
    assert pairs(junk, ("blocked", -0.5, -0.4)) == [("blocked", "junk")]
    assert pairs(junk, ("more junk", *junk[1:])) == []
