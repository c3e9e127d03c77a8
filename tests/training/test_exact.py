import pytest
import torch

from coevo.training.exact import ExactObjective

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


def test_an_empty_slot_gets_no_weight():
    logits = torch.tensor([[0.0, 1.0, -torch.inf]] * 3)
    assert not advantages(logits, entropy=0.5, explore=0.4, centre=0.8)[:, 2].any()
