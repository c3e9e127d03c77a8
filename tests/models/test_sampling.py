from collections import Counter

import pytest
import torch

from coevo.models.engine import Request
from coevo.models.sampling import BLOCK, Sampler, pick
from tests import tiny

DRAWS = 3000


def shares(logits_V, **request):
    samplers = [Sampler(Request((), 4, seed, **request)) for seed in range(DRAWS)]
    parts = (samplers[start : start + 200] for start in range(0, DRAWS, 200))
    drawn = Counter(token for part in parts for token in pick(part, logits_V.repeat(len(part), 1)))
    return {token: count / DRAWS for token, count in drawn.items()}


@pytest.mark.parametrize("temperature", [1.0, 0.5])
def test_tokens_are_drawn_by_their_probabilities_across_blocks(temperature):
    weights = {0: 0.1, BLOCK - 1: 0.2, BLOCK: 0.3, 3 * BLOCK + 4: 0.4}
    logits_V = torch.full((3 * BLOCK + 5,), -torch.inf)
    logits_V[[*weights]] = torch.tensor([*weights.values()]).log()
    expected = (logits_V / temperature).softmax(0)[[*weights]].tolist()
    found = shares(logits_V, temperature=temperature)
    assert found == pytest.approx(dict(zip(weights, expected, strict=True)), abs=0.03)


def test_the_tokens_that_a_grammar_allows_keep_their_ratio():
    chat = tiny.backbone().chat
    (a,), (b,), (c,) = map(chat.encode, "abc")
    # The last token lies beyond the tokenizer, as in a padded output layer.
    logits_V = torch.full((len(chat.tokenizer) + 1,), -torch.inf)
    logits_V[[a, b, c, chat.end_token, -1]] = torch.tensor([0.1, 0.3, 0.2, 0.2, 0.2]).log()
    found = shares(logits_V, grammar=chat.grammars.matching("[ab]+"))
    assert found == pytest.approx({a: 0.25, b: 0.75}, abs=0.03)
