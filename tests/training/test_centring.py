import torch

from coevo.training.centring import centred

KINDS = "abb" * 2 + "aaa"


def test_what_a_kind_earns_everywhere_is_taken_off_and_the_rest_is_kept():
    everywhere = torch.tensor([[2.0, -1, -1], [2, -1, -1], [0, 0, 0]])
    by_prompt = torch.tensor([[4.0, -2, -2], [-4, 2, 2], [1, -1, 0]])
    found = centred(everywhere + by_prompt, KINDS, 0.75)
    torch.testing.assert_close(found, 0.25 * everywhere + by_prompt)


def test_a_batch_of_one_kind_is_unchanged():
    advantages = torch.tensor([[1.0, -1], [0, 0]])
    torch.testing.assert_close(centred(advantages, "aaaa", 0.9), advantages)
