"""The next token of many rows at once."""

from collections.abc import Mapping, Sequence
from random import Random

import torch

from coevo.models.engine import Request
from coevo.models.tree import Tokens

# A draw first finds its block of the vocabulary, and then its token within that.
BLOCK = 256


class Sampler:
    """One request's own generator and grammar, so that its result is independent of the batch."""

    def __init__(self, request: Request) -> None:
        self.random = None if request.seed is None else Random(request.seed)
        self.temperature = request.temperature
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
    free = {row: sampler for row, sampler in enumerate(samplers) if not sampler.forced}
    sampled = {row: sampler for row, sampler in free.items() if sampler.random}
    greedy = {row: sampler for row, sampler in free.items() if not sampler.random}
    drawn = _draw(sampled, _masked(sampled, logits_BV))
    drawn |= zip(greedy, _masked(greedy, logits_BV).argmax(-1).tolist(), strict=True)
    return [sampler.take(drawn.get(row, 0)) for row, sampler in enumerate(samplers)]


def rows_of(logits_BV: torch.Tensor, rows: list[int]) -> torch.Tensor:
    """Indexing would copy a whole table too, and element by element."""
    if rows == list(range(len(logits_BV))):
        return logits_BV
    return logits_BV.index_select(0, torch.tensor(rows, dtype=torch.long, device=logits_BV.device))


def _masked(samplers: Mapping[int, Sampler], logits_BV: torch.Tensor) -> torch.Tensor:
    """These rows' logits, without the tokens that their grammars forbid."""
    logits_NV = rows_of(logits_BV, [*samplers])
    if not any(sampler.grammar for sampler in samplers.values()):
        return logits_NV
    allowed_NV = torch.ones(logits_NV.shape, dtype=torch.bool)
    for row, sampler in enumerate(samplers.values()):
        if sampler.grammar:
            allowed_NV[row] = sampler.grammar.allowed(logits_NV.size(1))
    return logits_NV.where(allowed_NV.to(logits_NV.device), -torch.inf)


def _draw(samplers: Mapping[int, Sampler], logits_NV: torch.Tensor) -> dict[int, int]:
    """Each row's token, by the inverse of its cumulative distribution."""
    if not samplers:
        return {}
    device = logits_NV.device
    # In fp32, a sum's rounding would let the batch decide a draw. MPS has nothing finer.
    fine = torch.float32 if device.type == "mps" else torch.float64
    asked = [(s.random.random(), s.temperature) for s in samplers.values() if s.random]
    points_N1, temperatures_N1 = torch.tensor(asked, dtype=fine, device=device).T[..., None]
    weights_NV = (logits_NV - logits_NV.amax(-1, keepdim=True)).div_(temperatures_N1.float()).exp_()
    if short := -weights_NV.size(1) % BLOCK:
        weights_NV = torch.nn.functional.pad(weights_NV, (0, short))
    weights_NKT = weights_NV.unflatten(1, (-1, BLOCK))
    blocks_N, points_N1 = _locate(weights_NKT.sum(-1).to(fine), points_N1)
    tokens_N, _ = _locate(weights_NKT[range(len(samplers)), blocks_N].to(fine), points_N1)
    return dict(zip(samplers, (blocks_N * BLOCK + tokens_N).tolist(), strict=True))


def _locate(weights_NK: torch.Tensor, points_N1: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The part in which each point of [0, 1) falls, and where within that part."""
    ends_NK = weights_NK.cumsum(-1)
    points_N1 = points_N1.clamp(1e-12, 1) * ends_NK[:, -1:]
    parts_N1 = torch.searchsorted(ends_NK, points_N1)
    beyond_N1 = ends_NK.gather(1, parts_N1) - points_N1
    return parts_N1[:, 0], 1 - beyond_N1 / weights_NK.gather(1, parts_N1)
