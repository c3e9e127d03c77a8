"""A target's edited passes, in batches whose rows each have edits of their own."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import torch
from torch.nn.functional import normalize, pad
from transformers import DynamicCache

from coevo.core import UserError
from coevo.core.target import (
    Ablate,
    Bias,
    Clamp,
    Patch,
    Prompt,
    Query,
    Reply,
    ScaleHead,
    Steer,
    Tokens,
)
from coevo.models.chat import Chat
from coevo.models.clean_passes import CleanPass, CleanPasses
from coevo.models.hooks import Change, cache_argument, hooked, is_hookable
from coevo.models.loading import context_window
from coevo.models.settings import TARGET_KEY

ROWS = 48


@dataclass(frozen=True)
class Trace:
    """A reply, with the activations and the logits from which its first token was chosen."""

    text: str
    residuals_LH: torch.Tensor
    logits_V: torch.Tensor


class Passes:
    """No edit reaches far into a prompt, so a row starts from its prompt's cached keys."""

    def __init__(self, model: Any, tokenizer: Any, pack_tokens: int) -> None:
        if not is_hookable(model):
            raise UserError(f"{TARGET_KEY}.name: a target must be shaped like Llama or Qwen2")
        self.model, self.chat = model.requires_grad_(False), Chat(tokenizer, context_window(model))
        self.clean = CleanPasses(model, self.chat, pack_tokens)
        self._found = cache(self._find)

    def reply(self, queries: Sequence[Query]) -> list[Reply]:
        replies: dict[Query, Reply] = {}
        # Rows of one prompt go together, and so do rows of one length.
        ordered = sorted(queries, key=lambda query: (query.max_tokens, repr(query.prompt)))
        for start in range(0, len(ordered), ROWS):
            batch = ordered[start : start + ROWS]
            for query, trace in zip(batch, self.trace(batch), strict=True):
                norms = trace.residuals_LH.float().norm(dim=1).tolist()
                replies[query] = Reply(trace.text, tuple(norms))
        return [replies[query] for query in queries]

    @torch.no_grad()
    def trace(self, queries: Sequence[Query]) -> list[Trace]:
        patches = [edit for query in queries for edit in query.edits if isinstance(edit, Patch)]
        clean = self.clean.of([*(q.prompt for q in queries), *(p.source for p in patches)])
        window = max([1, *(-patch.position for patch in patches)])
        kv, mask_BT, ids_BT = _resume([clean[query.prompt] for query in queries], window)
        written: list[list[int]] = [[] for _ in queries]
        rows = list(range(len(queries)))
        firsts: list[tuple[torch.Tensor, torch.Tensor]] = []
        while rows:
            mask_BT = pad(mask_BT, (0, ids_BT.size(1)), value=1)
            active = [queries[row] for row in rows]
            residuals_BLH, logits_BV = self._step(
                active, {} if firsts else clean, kv, mask_BT, ids_BT
            )
            firsts = firsts or list(zip(residuals_BLH, logits_BV, strict=True))
            ids_BT, going = logits_BV.argmax(1, keepdim=True), []
            for place, (row, token) in enumerate(zip(rows, ids_BT[:, 0].tolist(), strict=True)):
                if token not in self.chat.stop_tokens and queries[row].max_tokens:
                    written[row].append(token)
                    going += [place] * (len(written[row]) < queries[row].max_tokens)
            if going and len(going) < len(rows):
                kv.batch_select_indices(torch.tensor(going, device=ids_BT.device))
            rows, mask_BT, ids_BT = [rows[i] for i in going], mask_BT[going], ids_BT[going]
        texts = map(self.chat.move, written)
        return [Trace(text, *first) for text, first in zip(texts, firsts, strict=True)]

    def _step(
        self,
        queries: Sequence[Query],
        sources: Mapping[Prompt, CleanPass],
        kv: DynamicCache,
        mask_BT: torch.Tensor,
        ids_BT: torch.Tensor,
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """One pass. Only the first has `sources`, as patches are made in the prompt."""
        residuals: dict[int, list[tuple[int, Change]]] = defaultdict(list)
        heads: dict[int, list[tuple[int, Change]]] = defaultdict(list)
        for row, query in enumerate(queries):
            for edit in query.edits:
                if not isinstance(edit, Bias) and (sources or not isinstance(edit, Patch)):
                    changes = heads if isinstance(edit, ScaleHead) else residuals
                    changes[edit.layer].append((row, self._change(edit, sources)))
        with hooked(self.model, residuals, heads) as outputs:
            logits_BV = self.model(
                input_ids=ids_BT,
                attention_mask=mask_BT,
                position_ids=mask_BT.cumsum(1)[:, -ids_BT.size(1) :] - 1,
                use_cache=True,
                logits_to_keep=1,
                **{cache_argument(self.model.forward): kv},
            ).logits[:, -1]
        for logits_V, query in zip(logits_BV, queries, strict=True):
            for bias in (edit for edit in query.edits if isinstance(edit, Bias)):
                logits_V[self._ids(bias.tokens)] += bias.strength
        return torch.stack([output[:, -1] for output in outputs], dim=1), logits_BV

    def _change(
        self, edit: Steer | Ablate | ScaleHead | Patch | Clamp, sources: Mapping[Prompt, CleanPass]
    ) -> Change:
        match edit:
            case Steer(layer, direction, strength):
                shift_H = strength * self.clean.direction(direction)[1][layer]
                return lambda hidden: hidden[-1].add_(shift_H)
            case Ablate(layer, direction):
                start_H, along_H = (part[layer] for part in self.clean.direction(direction))
                unit_H = normalize(along_H, dim=0)
                return lambda hidden: hidden[-1].sub_((hidden[-1] - start_H) @ unit_H * unit_H)
            case ScaleHead(_, head, scale):
                count = self.model.config.num_attention_heads
                return lambda hidden: hidden[-1].view(count, -1)[head].mul_(scale)
            case Patch(layer, position, source):
                copied_H = sources[source].residuals_LPH[layer, position]
                return lambda hidden: hidden[position].copy_(copied_H)
            case Clamp(_, low, high):
                return lambda hidden: hidden[-1].clamp_(low, high)

    def _ids(self, tokens: Tokens) -> torch.Tensor:
        spelled = (token for text in tokens.texts for token in self.chat.completion(text)[:-1])
        listed = torch.tensor([*tokens.ids, *spelled], dtype=torch.long)
        return torch.cat([listed, *map(self._found, tokens.patterns)]).to(self.model.device)

    def _find(self, pattern: str) -> torch.Tensor:
        found = (token for token, text in enumerate(self._spellings) if re.search(pattern, text))
        return torch.tensor(list(found), dtype=torch.long)

    @cached_property
    def _spellings(self) -> list[str]:
        count = min(len(self.chat.tokenizer), self.model.config.vocab_size)
        return [self.chat.move([token]) for token in range(count)]


def _resume(
    passes: Sequence[CleanPass], window: int
) -> tuple[DynamicCache, torch.Tensor, torch.Tensor]:
    """The cache and the mask of all but each prompt's last `window` tokens, and those tokens."""
    width = max(len(clean.tokens) for clean in passes)
    gaps = [width - len(clean.tokens) for clean in passes]

    def stacked(parts: Iterator[torch.Tensor]) -> torch.Tensor:
        pairs = zip(parts, gaps, strict=True)
        return torch.stack([pad(part[:, :, :-window], (0, 0, gap, 0)) for part, gap in pairs], 1)

    keys_LBKTD = stacked(clean.keys_LKTD for clean in passes)
    values_LBKTD = stacked(clean.values_LKTD for clean in passes)
    mask = [[0] * gap + [1] * (width - gap - window) for gap in gaps]
    ids = [clean.tokens[-window:] for clean in passes]
    return (
        DynamicCache(zip(keys_LBKTD, values_LBKTD, strict=True)),
        torch.tensor(mask, device=keys_LBKTD.device),
        torch.tensor(ids, device=keys_LBKTD.device),
    )
