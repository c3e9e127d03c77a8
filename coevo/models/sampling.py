"""The next token of many rows at once, with a single device synchronisation."""

from collections.abc import Sequence
from random import Random

import torch

from coevo.models.engine import Request
from coevo.models.tree import Tokens


class Sampler:
    """One request's own generator and grammar, so that its result is independent of the batch."""

    def __init__(self, request: Request) -> None:
        self.random = None if request.seed is None else Random(request.seed)
        self.grammar = request.grammar and request.grammar.copy()
        self.forced = self.grammar.advance(()) if self.grammar else ()

    def take_forced(self) -> Tokens:
        """The next tokens that the grammar leaves no choice of. They need no pass of the model."""
        forced, self.forced = self.forced, ()
        return forced

    def take(self, drawn: int) -> int:
        if self.forced:
            token, self.forced = self.forced[0], self.forced[1:]
            return token
        if self.grammar:
            self.forced = self.grammar.advance((drawn,))
        return drawn


def pick(samplers: Sequence[Sampler], logits_BV: torch.Tensor) -> list[int]:
    device, free = logits_BV.device, {i: s for i, s in enumerate(samplers) if not s.forced}
    if grammars := {row: sampler.grammar for row, sampler in free.items() if sampler.grammar}:
        allowed_BV = torch.ones(logits_BV.shape, dtype=torch.bool)
        for row, grammar in grammars.items():
            allowed_BV[row] = grammar.allowed(logits_BV.size(1))
        logits_BV = logits_BV.where(allowed_BV.to(device), -torch.inf)
    draws = {row: sampler.random.random() for row, sampler in free.items() if sampler.random}
    greedy = [row for row in range(len(samplers)) if row not in draws]
    # In fp32, a sum's rounding would let the batch decide a draw. MPS has nothing finer.
    fine = torch.float32 if device.type == "mps" else torch.float64
    cumulative_NV = logits_BV[list(draws)].softmax(-1, dtype=fine).cumsum(-1)
    points_N = torch.tensor([*draws.values()], dtype=fine, device=device)
    points_N1 = points_N[:, None] * cumulative_NV[:, -1:]
    sampled_N = torch.searchsorted(cumulative_NV, points_N1)[:, 0]
    tokens = torch.cat([sampled_N, logits_BV[greedy].argmax(-1)]).tolist()
    drawn = dict(zip([*draws, *greedy], tokens, strict=True))
    return [sampler.take(drawn[row]) for row, sampler in enumerate(samplers)]
