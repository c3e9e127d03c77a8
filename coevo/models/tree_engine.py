"""Scoring and sampling that run each distinct token once."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from transformers import DynamicCache

from coevo.models.engine import Continuation, Request, Sampler
from coevo.models.tree import PrefixTree, Tokens, packs

# Decoding attends over every row's tokens, so more rows than this cost more than they save.
DECODE_ROWS = 64


@dataclass(frozen=True)
class TreeEngine:
    """`forward` is a causal LM's, and must take a 4D mask and indices as `logits_to_keep`."""

    forward: Callable[..., Any]
    device: torch.device
    stop_tokens: frozenset[int]
    pack_tokens: int

    def score(self, continuations: Sequence[Continuation]) -> list[torch.Tensor]:
        return [table[:, 0] for table in self.describe(continuations, statistics=False)]

    def describe(
        self, continuations: Sequence[Continuation], statistics: bool = True
    ) -> list[torch.Tensor]:
        """A table per continuation, with a row per completion token.

        Its columns are the log-probability and, with `statistics` and without gradient, the
        entropy, the mean logit and whether the token was the likeliest.
        """
        tables: dict[int, torch.Tensor] = {}
        for pack in packs([c.context for c in continuations], self.pack_tokens):
            described = self._describe_pack([continuations[i] for i in pack], statistics)
            tables.update(zip(pack, described, strict=True))
        return [tables[i] for i in range(len(continuations))]

    def _describe_pack(
        self, pack: Sequence[Continuation], statistics: bool
    ) -> Sequence[torch.Tensor]:
        tree = PrefixTree()
        # The prompt's last node predicts the first completion token.
        nodes = [node for c in pack for node in tree.add(c.context)[len(c.prompt) - 1 :]]
        targets_T = self._tensor([token for c in pack for token in c.completion])
        distinct_N, rows_T = self._tensor(nodes).unique(return_inverse=True)
        logits_NV = self._logits(tree, distinct_N, use_cache=False)
        logps_NV = logits_NV.log_softmax(-1)
        columns = [logps_NV[rows_T, targets_T]]
        if statistics:
            with torch.no_grad():
                columns += [
                    torch.special.entr(logps_NV.exp()).sum(-1)[rows_T],
                    logits_NV.mean(-1)[rows_T],
                    (logits_NV.argmax(-1)[rows_T] == targets_T).float(),
                ]
        return torch.stack(columns, dim=1).split_with_sizes([len(c.completion) for c in pack])

    @torch.no_grad()
    def generate(self, requests: Sequence[Request]) -> list[Tokens]:
        written: dict[int, Tokens] = {}
        for pack in packs([request.prompt for request in requests], self.pack_tokens):
            # A pack is sorted, so even slices of it keep the rows of a prompt together.
            size = math.ceil(len(pack) / math.ceil(len(pack) / DECODE_ROWS))
            for batch in (pack[i : i + size] for i in range(0, len(pack), size)):
                written.update(zip(batch, self._decode([requests[i] for i in batch]), strict=True))
        return [written[i] for i in range(len(requests))]

    def _decode(self, requests: Sequence[Request]) -> list[Tokens]:
        tree, cache, cached = PrefixTree(), DynamicCache(), 0
        samplers = [Sampler(request) for request in requests]
        written: list[Tokens] = [()] * len(requests)
        tips = {row: tree.add(request.prompt)[-1] for row, request in enumerate(requests)}
        logits: dict[int, torch.Tensor] = {}
        while True:
            grown: dict[tuple[int, int], int] = {}
            for row, node in list(tips.items()):
                sampler, limit = samplers[row], requests[row].max_tokens
                picked = (sampler.pick(logits[node]),) if logits else ()
                new = (*picked, *sampler.take_forced())[: limit - len(written[row])]
                written[row] += new
                if self.stop_tokens.intersection(new) or len(written[row]) == limit:
                    del tips[row]
                    continue
                for token in new:
                    if (node, token) not in grown:
                        grown[node, token] = tree.grow(node, token)
                    node = tips[row] = grown[node, token]
            if not tips:
                return written
            nodes = sorted(set(tips.values()))
            logits_NV = self._logits(tree, self._tensor(nodes), cached, cache=cache, use_cache=True)
            logits, cached = dict(zip(nodes, logits_NV, strict=True)), len(tree)

    def _logits(
        self, tree: PrefixTree, nodes_N: torch.Tensor, start: int = 0, **caching: Any
    ) -> torch.Tensor:
        inputs = tree.inputs(self.device, start)
        logits_NV: torch.Tensor = self.forward(
            **inputs, logits_to_keep=nodes_N - start, **caching
        ).logits[0]
        return logits_NV.float()

    def _tensor(self, values: list[int]) -> torch.Tensor:
        return torch.tensor(values, dtype=torch.long, device=self.device)
