import pytest
import torch

from coevo.core import FreeText, JsonMove, Turn, object_schema
from coevo.training.exact import ExactObjective
from coevo.training.rollouts import Rollouts
from tests import tiny

REWARDS = torch.tensor([[1.0, 0.0, -1.0], [0.0, 1.0, 0.5], [0.0, 1.0, 0.0]])


def advantages(logits, choices="aaa", **settings):
    objective = ExactObjective(**settings)
    return objective.advantages(logits.log_softmax(1), REWARDS, None, 0.0, choices)[0]


def test_explore_and_centre_leave_the_optimum_where_it_is():
    settings = {"entropy": 0.5, "explore": 0.4, "centre": 0.8}
    assert advantages(REWARDS / 0.5, **settings).abs().max() < 1e-5
    assert advantages(REWARDS / 0.4, **settings).abs().max() > 1e-2


def test_with_explore_a_right_move_that_has_died_out_is_still_pushed_up():
    stuck = torch.tensor([[-30.0, 0.0, -30.0]] * 3)
    assert advantages(stuck)[0, 0] == pytest.approx(0, abs=1e-6)
    assert advantages(stuck, explore=0.3)[0, 0] == pytest.approx(0.3)


def test_centring_keeps_to_prompts_with_the_same_moves():
    plain, centred = (advantages(torch.zeros(3, 3), "aba", centre=c) for c in (0.0, 0.75))
    torch.testing.assert_close(centred[[0, 2]].mean(0), 0.25 * plain[[0, 2]].mean(0))
    torch.testing.assert_close(centred[0] - centred[2], plain[0] - plain[2])
    torch.testing.assert_close(centred[1], 0.25 * plain[1])


# One action without arguments, and one with two.
TREE = [((1, 2), (1, 3, 4), (1, 3, 5))] * 3


def test_exploring_arguments_teaches_them_and_leaves_their_action_alone():
    never = torch.tensor([[0.0, -30.0, -40.0]] * 3)
    weights = advantages(never, TREE, explore=0.6, explore_at="arguments")
    # Each argument is tried half of the time, in a group of three.
    gaps = REWARDS[:, 1] - REWARDS[:, 2]
    expected = 3 * 0.6 * 0.25 * torch.stack([0 * gaps, gaps, -gaps], dim=1)
    torch.testing.assert_close(weights, expected)
    assert advantages(never, TREE, explore=0.6)[0, 1:].sum() < -0.1


def test_a_second_argument_is_learned_only_after_a_first_that_the_policy_gives():
    tree = [((0,), (1, 1, 1), (1, 1, 2), (1, 2))]
    objective = ExactObjective(explore=1, explore_at="arguments")

    def gap(*logits):
        logps, rewards = torch.tensor([logits]).log_softmax(1), torch.tensor([[0.0, 1, -1, 0]])
        weights = objective.advantages(logps, rewards, None, 0.0, tree)[0][0]
        return float(weights[1] - weights[2])

    assert (gap(0.0, -9, -9, -40), gap(0.0, -40, -40, -9)) == pytest.approx((4, 0), abs=1e-4)


def test_exploring_arguments_leaves_the_optimum_where_it_is():
    settings = {"entropy": 0.5, "explore": 0.4, "centre": 0.8, "explore_at": "arguments"}
    assert advantages(REWARDS / 0.5, TREE, **settings).abs().max() < 1e-5
    assert advantages(REWARDS / 0.4, TREE, **settings).abs().max() > 1e-2


def test_an_empty_slot_gets_no_weight():
    logits = torch.tensor([[0.0, 1.0, -torch.inf]] * 3)
    assert not advantages(logits, entropy=0.5, explore=0.4, centre=0.8)[:, 2].any()


def test_a_shortlisted_move_is_scored_to_the_end_of_the_number_that_sets_it_apart():
    moves = ('{"layer":18,"head":1}', '{"layer":22,"head":1}')
    turn = Turn("red", tiny.turn("Go.", None).messages, FreeText(20), shortlist=moves)
    model = tiny.backbone()
    group = Rollouts(model.tree, model.chat, [turn], 2, 0).exact([0, 0], 0)
    assert [model.chat.move(c.completion) for c in group] == ['{"layer":18,"', '{"layer":22,"']


def test_a_move_is_scored_until_it_differs_from_what_other_turns_list_and_a_lone_one_whole():
    names = ("look up", "look down", "stop")
    shapes = (object_schema(do={"const": name}, why={"type": "string"}) for name in names)
    legal, messages = JsonMove.any_of(*shapes, max_tokens=20), tiny.turn("Go.", None).messages
    up, down, stop = (f'{{"do":"{name}","why":"because"}}' for name in names)
    turns = [Turn("planner", messages, legal, shortlist=own) for own in ((up, stop), (down,))]
    model = tiny.backbone()
    groups = Rollouts(model.tree, model.chat, turns, 2, 0).exact([0, 0, 1, 1], 0)
    scored = [model.chat.move(c.completion) for c in groups]
    assert scored == ['{"do":"look up', '{"do":"stop', down, down]
    whole = Rollouts(model.tree, model.chat, turns, 2, 0, whole_moves=True).exact([0, 0], 0)
    assert [model.chat.move(c.completion) for c in whole] == [up, stop]


def test_where_one_move_is_right_regret_is_imitation_and_it_fades():
    logps, right = torch.tensor([[0.0, -30.0, 1.0, -torch.inf]]).log_softmax(1), torch.eye(4)[1:2]

    def flow(rewards, progress):
        plain, more = (
            ExactObjective(regret=r).advantages(logps, rewards, None, progress)[0] for r in (0, 1)
        )
        return (more - plain) / 4

    torch.testing.assert_close(flow(right, 0.0), right - logps.exp())
    assert not flow(right, 1.0).any()
    assert not flow(torch.eye(4)[3:], 0.0).any()


def test_regret_favours_the_best_move_on_average_and_not_the_one_that_wins_most_often():
    rewards = torch.tensor([[1.0, 0.8], [1.0, 0.8], [-2.0, 0.8]])
    logps = torch.zeros(3, 2).log_softmax(1)
    plain, more = (
        ExactObjective(regret=r).advantages(logps, rewards, None, 0.0)[0] for r in (0, 1)
    )
    assert (more - plain).sum(0).argmax() == 1
