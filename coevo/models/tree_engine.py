"""Scoring and sampling that run each distinct token once."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import torch
from torch.utils.checkpoint import checkpoint

from coevo.models.engine import Continuation, Request
from coevo.models.sampling import Sampler, pick, rows_of
from coevo.models.tree import Tokens, packs
from coevo.models.walk import Forward, Prefix, Walk

# A decoding step reads all weights however few its rows, so it takes the prompts of several packs.
DECODE_PACKS = 4
# The rows of a decoding batch. A CPU gains nothing beyond `DECODE_ROWS`; with a GPU's larger packs,
# the limit grows by `ROWS_PER_TOKEN`.
DECODE_ROWS, ROWS_PER_TOKEN = 64, 1 / 16
# The tokens whose keys and values are kept for conversations' next turns.
CACHED_TOKENS = 12_000


@dataclass(frozen=True)
class TreeEngine:
    """Each pack starts from what it shares with the `known` prefixes and with the pack before.

    `recent`, if given, carries the last pack's prompt from call to call, so the weights must not
    change. `earlier` carries whole packs instead, from which conversations go on. With `recompute`,
    a pack keeps no activations and is run again in the backward pass, which rules out `caching`.
    """

    forward: Forward
    stop_tokens: frozenset[int]
    pack_tokens: int
    known: Sequence[Prefix] = ()
    recent: list[Prefix] | None = None
    caching: bool = True
    recompute: bool = False
    earlier: list[Walk] | None = None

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
        groups = list(packs([c.context for c in continuations], self.pack_tokens))
        for pack, walk in self._walks(groups, [c.prompt for c in continuations], self.caching):
            rows = [continuations[i] for i in pack]
            if self.recompute and torch.is_grad_enabled():
                table = self._recomputed(rows, statistics)
            else:
                table = _describe(walk, rows, statistics)
            parts = table.split_with_sizes([len(row.completion) for row in rows])
            tables.update(zip(pack, parts, strict=True))
        return [tables[i] for i in range(len(continuations))]

    def _recomputed(self, pack: Sequence[Continuation], statistics: bool) -> torch.Tensor:
        table: torch.Tensor = checkpoint(
            lambda _: _describe(Walk(self.forward, caching=False), pack, statistics),
            # This dummy input tells `checkpoint` which device's RNG state to restore for dropout.
            torch.empty(0, device=self.forward.device),
            use_reentrant=False,
        )
        return table

    @torch.no_grad()
    def generate(self, requests: Sequence[Request]) -> list[Tokens]:
        prompts, batches = [request.prompt for request in requests], []
        most = max(DECODE_ROWS, self.pack_tokens * ROWS_PER_TOKEN)
        for pack in packs(prompts, DECODE_PACKS * self.pack_tokens):
            # A pack is sorted, so even slices of it keep the rows of a prompt together.
            size = math.ceil(len(pack) / math.ceil(len(pack) / most))
            batches += [pack[i : i + size] for i in range(0, len(pack), size)]
        written: dict[int, Tokens] = {}
        for batch, walk in self._walks(batches, prompts):
            decoded = _decode(walk, [requests[i] for i in batch], self.stop_tokens)
            written.update(zip(batch, decoded, strict=True))
        return [written[i] for i in range(len(requests))]

    def prefilled(self, prompts: Sequence[Tokens]) -> "TreeEngine":
        """An engine that knows these prompts, so one pass serves sampling and the gradient."""
        if not self.caching:
            return self
        distinct, known = list(dict.fromkeys(prompts)), list(self.known)
        for pack, walk in self._walks(list(packs(distinct, self.pack_tokens)), distinct):
            walk.run([walk.tree.add(distinct[i])[-1] for i in pack])
            known += [walk.prefix(distinct[i]) for i in pack]
        return replace(self, known=known)

    def _walks(
        self, groups: Sequence[list[int]], prompts: Sequence[Tokens], caching: bool = True
    ) -> Iterator[tuple[list[int], Walk]]:
        """A walk for each group of indices, which the caller runs before it asks for the next."""
        recent = [] if self.recent is None else self.recent
        for group in groups:
            walk = Walk(self.forward, caching)
            reusable = _reusable([prompts[i] for i in group])
            walk.resume(reusable, [*self.known, *recent, *_longest(self.earlier, reusable)])
            yield group, walk
            if (earlier := self.earlier) is not None:
                earlier.append(walk)
                while len(earlier) > 1 and sum(len(w.tree) for w in earlier) > CACHED_TOKENS:
                    del earlier[0]
            elif self.recent is not None or group is not groups[-1]:
                recent[:] = [walk.prefix(prompts[group[-1]])]


def _longest(walks: Sequence[Walk] | None, prompts: Sequence[Tokens]) -> list[Prefix]:
    if not walks:
        return []
    return [max(walks, key=lambda walk: len(walk.known(p))).prefix(p) for p in prompts]


def _reusable(prompts: Sequence[Tokens]) -> list[Tokens]:
    """The part of each prompt that a cache may supply. Caches hold no logits, so it ends before the
    first node whose logits are needed.
    """
    distinct = dict.fromkeys(prompts)
    ends = (min(len(p) for p in distinct if prompt[: len(p)] == p) for prompt in distinct)
    return [prompt[: end - 1] for prompt, end in zip(distinct, ends, strict=True)]


def _describe(walk: Walk, pack: Sequence[Continuation], statistics: bool) -> torch.Tensor:
    # The prompt's last node predicts the first completion token.
    nodes = [node for c in pack for node in walk.tree.add(c.context)[len(c.prompt) - 1 :]]
    rows = {node: row for row, node in enumerate(sorted(set(nodes)))}
    logits_NV = walk.run(list(rows))
    rows_T, targets_T = torch.tensor(
        [[rows[node] for node in nodes], [token for c in pack for token in c.completion]],
        device=logits_NV.device,
    )
    logps_NV = logits_NV.log_softmax(-1)
    columns = [logps_NV[rows_T, targets_T]]
    if statistics:
        with torch.no_grad():
            columns += [
                -logps_NV.exp().mul_(logps_NV).nansum(-1)[rows_T],
                logits_NV.mean(-1)[rows_T],
                (logps_NV.amax(-1)[rows_T] == columns[0]).float(),
            ]
    return torch.stack(columns, dim=1)


def _decode(walk: Walk, requests: Sequence[Request], stop_tokens: frozenset[int]) -> list[Tokens]:
    samplers = [Sampler(request) for request in requests]
    written: list[Tokens] = [()] * len(requests)
    tips = {row: walk.tree.add(request.prompt)[-1] for row, request in enumerate(requests)}
    picks: dict[int, int] = {}
    walk.start_decoding()
    while True:
        grown: dict[tuple[int, int], int] = {}
        for row, node in list(tips.items()):
            sampler, limit = samplers[row], requests[row].max_tokens
            picked = (picks[row],) if picks else ()
            new = (*picked, *sampler.take_forced())[: limit - len(written[row])]
            written[row] += new
            if stop_tokens.intersection(new) or len(written[row]) == limit:
                del tips[row]
                continue
            for token in new:
                if (node, token) not in grown:
                    grown[node, token] = walk.tree.grow(node, token)
                node = tips[row] = grown[node, token]
        if not tips:
            return written
        places = {node: place for place, node in enumerate(sorted(set(tips.values())))}
        logits_BV = rows_of(walk.run(list(places)), [places[node] for node in tips.values()])
        picks = dict(zip(tips, pick([samplers[row] for row in tips], logits_BV), strict=True))
