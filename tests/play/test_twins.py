from collections import defaultdict

from coevo.core import Position
from coevo.games.drugtarget import DrugTarget
from coevo.games.drugtarget.moves import write
from coevo.play.episodes import Episode, make_setups
from coevo.play.twins import Twins


def test_a_move_is_tried_once_in_each_spare_position_that_looks_the_same():
    asked = []

    def earn(tries):
        asked.extend(tries)
        return [None if row == 6 else row + len(move) / 10 for row, move in tries]

    twins = Twins("abcaabbaa", first=3, most=3, earn=earn)
    assert twins([(0, "x"), (1, "xy"), (2, "x"), (0, "x")]) == [
        [3.1, 4.1, 7.1],
        [5.2],
        [],
        [3.1, 4.1, 7.1],
    ]
    assert twins([(1, "xy")]) == [[5.2]]
    assert sorted(asked) == [(3, "x"), (4, "x"), (5, "xy"), (6, "xy"), (7, "x")]


def test_among_trained_positions_none_is_its_own_twin():
    twins = Twins("aab", first=0, most=9, earn=lambda tries: [row for row, _ in tries])
    assert twins([(0, "x"), (1, "x"), (2, "x")]) == [[1], [0], []]


def test_the_planners_gist_is_all_that_it_sees_but_the_targets_name():
    game, prompts = DrugTarget(), defaultdict(set)
    for setup in make_setups(game, "train", 40, 0):
        turn = Episode(game, Position(setup, (write("query_expression"),))).turn
        prompts[turn.gist].add(turn.messages[-1].content)
    assert set(prompts) == {f"Credits: 28\nexpression: {g}" for g in ("poor", "mixed", "good")}
    assert sum(map(len, prompts.values())) > 30
