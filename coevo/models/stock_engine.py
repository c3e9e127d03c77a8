"""Scoring and sampling by plain transformers, a row per sequence: the reference and fallback."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from transformers import GenerationConfig, LogitsProcessor, LogitsProcessorList

from coevo.models.engine import Continuation, Request, Sampler, finite
from coevo.models.tree import Tokens

GENERATE_ROWS = 16


@dataclass(frozen=True)
class StockEngine:
    model: Any
    stop_tokens: frozenset[int]

    def score(self, continuations: Sequence[Continuation]) -> list[torch.Tensor]:
        return [self._score(continuation) for continuation in continuations]

    def _score(self, continuation: Continuation) -> torch.Tensor:
        inputs = torch.tensor([continuation.context], device=self.model.device)
        targets_T = torch.tensor(continuation.completion, device=self.model.device)
        output = self.model(input_ids=inputs, use_cache=False, logits_to_keep=len(targets_T))
        logps_TV = finite(output.logits[0, -len(targets_T) :]).float().log_softmax(-1)
        return logps_TV.gather(1, targets_T[:, None])[:, 0]

    def generate(self, requests: Sequence[Request]) -> list[Tokens]:
        starts = range(0, len(requests), GENERATE_ROWS)
        return [row for i in starts for row in self._generate(requests[i : i + GENERATE_ROWS])]

    def _generate(self, requests: Sequence[Request]) -> list[Tokens]:
        pad, width = min(self.stop_tokens), max(len(request.prompt) for request in requests)
        ids = [(pad,) * (width - len(r.prompt)) + r.prompt for r in requests]
        mask = [[0] * (width - len(r.prompt)) + [1] * len(r.prompt) for r in requests]
        output = self.model.generate(
            input_ids=torch.tensor(ids, device=self.model.device),
            attention_mask=torch.tensor(mask, device=self.model.device),
            logits_processor=LogitsProcessorList([_Pick(requests)]),
            # Under ZeRO-3 it would wait for the other workers, which play other episodes.
            synced_gpus=False,
            generation_config=GenerationConfig(
                max_new_tokens=max(request.max_tokens for request in requests),
                do_sample=False,
                use_cache=True,
                repetition_penalty=1.0,
                eos_token_id=sorted(self.stop_tokens),
                pad_token_id=pad,
            ),
        )
        rows = zip(output[:, width:].tolist(), requests, strict=True)
        return [self._trim(row[: request.max_tokens]) for row, request in rows]

    def _trim(self, tokens: list[int]) -> Tokens:
        stops = (i + 1 for i, token in enumerate(tokens) if token in self.stop_tokens)
        return tuple(tokens[: next(stops, len(tokens))])


class _Pick(LogitsProcessor):
    """Makes greedy decoding take each row's own pick, since `generate` has one seed for all."""

    def __init__(self, requests: Sequence[Request]) -> None:
        self._samplers = [Sampler(request) for request in requests]

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        picked = torch.full_like(finite(scores), -torch.inf)
        for row, sampler in enumerate(self._samplers):
            picked[row, sampler.pick(scores[row])] = 0
        return picked
