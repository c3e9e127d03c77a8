"""Scoring and sampling by plain transformers, a row per sequence: the reference and fallback."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from transformers import GenerationConfig, LogitsProcessor, LogitsProcessorList

from coevo.models.engine import Continuation, Request, check_finite
from coevo.models.sampling import Sampler, pick
from coevo.models.settings import CPU_PACK
from coevo.models.tree import Tokens

GENERATE_ROWS = 16


@dataclass(frozen=True)
class PlainEngine:
    model: Any
    stop_tokens: frozenset[int]
    pack_tokens: int = CPU_PACK

    def score(self, continuations: Sequence[Continuation]) -> list[torch.Tensor]:
        """Moves that differ only in their last token share a row."""
        readers: dict[Tokens, list[int]] = defaultdict(list)
        for index, continuation in enumerate(continuations):
            readers[continuation.context].append(index)
        scores: dict[int, torch.Tensor] = {}
        for batch in _batches(readers, self.pack_tokens):
            asked = {index: row for row, context in enumerate(batch) for index in readers[context]}
            rows = [(row, continuations[index]) for index, row in asked.items()]
            scores.update(zip(asked, self._score(batch, rows), strict=True))
        return [scores[index] for index in range(len(continuations))]

    def _score(
        self, contexts: Sequence[Tokens], asked: Sequence[tuple[int, Continuation]]
    ) -> Sequence[torch.Tensor]:
        """Padding goes on the right, where a causal model needs no mask for it."""
        device, width = self.model.device, max(map(len, contexts))
        ids = [context + (0,) * (width - len(context)) for context in contexts]
        kept = width - min(len(c.prompt) for _, c in asked) + 1
        logits_BTV = self.model(
            input_ids=torch.tensor(ids, device=device), use_cache=False, logits_to_keep=kept
        ).logits
        places = [
            (row, len(c.prompt) - 1 + offset - width, token)
            for row, c in asked
            for offset, token in enumerate(c.completion)
        ]
        rows_N, columns_N, targets_N = torch.tensor(places, device=device).T
        logps_NV = check_finite(logits_BTV[rows_N, columns_N]).float().log_softmax(-1)
        logps_N = logps_NV.gather(1, targets_N[:, None])[:, 0]
        return logps_N.split_with_sizes([len(c.completion) for _, c in asked])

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


def _batches(contexts: Iterable[Tokens], budget: int) -> Iterator[list[Tokens]]:
    """Batches of similar length, up to `budget` tokens with their padding."""
    waiting = sorted(contexts, key=len, reverse=True)
    while waiting:
        size = max(1, budget // len(waiting[0]))
        yield waiting[:size]
        del waiting[:size]


class _Pick(LogitsProcessor):
    """Makes greedy decoding take each row's own pick, since `generate` has one seed for all."""

    def __init__(self, requests: Sequence[Request]) -> None:
        self._samplers = [Sampler(request) for request in requests]

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        picks_B = torch.tensor(pick(self._samplers, check_finite(scores)), device=scores.device)
        return torch.full_like(scores, -torch.inf).scatter(1, picks_B[:, None], 0.0)
