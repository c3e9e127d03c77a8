"""A target's unedited passes over prompts: where edited passes start, and what edits copy."""

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from transformers import DynamicCache

from coevo.core.target import PATCHABLE, Direction, Prompt
from coevo.models.chat import Chat
from coevo.models.hooks import cache_argument, hooked
from coevo.models.tree import PrefixTree, Tokens, packs

# The tokens in the KV cache: about 0.75 GB for SmolLM2-135M, and half that for Qwen2.5-0.5B.
CACHED_TOKENS = 16_384


@dataclass(frozen=True)
class CleanPass:
    """L counts layers, K key-value heads, T all tokens, and P the last `PATCHABLE` ones."""

    tokens: Tokens
    keys_LKTD: torch.Tensor
    values_LKTD: torch.Tensor
    residuals_LPH: torch.Tensor


class CleanPasses:
    """Keeps the most recently used passes, and every direction."""

    def __init__(self, model: Any, chat: Chat, pack_tokens: int) -> None:
        self._model, self._chat, self._pack_tokens = model, chat, pack_tokens
        self._kept: OrderedDict[Prompt, CleanPass] = OrderedDict()
        self._means: dict[tuple[Prompt, ...], torch.Tensor] = {}

    def of(self, prompts: Sequence[Prompt]) -> dict[Prompt, CleanPass]:
        found = {prompt: self._kept.pop(prompt) for prompt in prompts if prompt in self._kept}
        new = [prompt for prompt in dict.fromkeys(prompts) if prompt not in found]
        chat = self._chat
        sequences = [chat.prompt(p.messages) + chat.completion(p.begun)[:-1] for p in new]
        for pack in packs(sequences, self._pack_tokens):
            passes = self._run([sequences[i] for i in pack])
            found.update(zip((new[i] for i in pack), passes, strict=True))
        self._kept.update(found)
        excess = sum(len(kept.tokens) for kept in self._kept.values()) - CACHED_TOKENS
        while excess > 0:
            excess -= len(self._kept.popitem(last=False)[1].tokens)
        return found

    def direction(self, direction: Direction) -> tuple[torch.Tensor, torch.Tensor]:
        """The mean over `away` and the direction itself, each of shape (layers, hidden)."""
        away_LH = self._mean(direction.away)
        return away_LH, self._mean(direction.towards) - away_LH

    def _mean(self, prompts: tuple[Prompt, ...]) -> torch.Tensor:
        if prompts not in self._means:
            last = [clean.residuals_LPH[:, -1] for clean in self.of(prompts).values()]
            self._means[prompts] = torch.stack(last).mean(0)
        return self._means[prompts]

    def _run(self, sequences: Sequence[Tokens]) -> list[CleanPass]:
        tree, cache = PrefixTree(), DynamicCache()
        paths = [tree.add(sequence) for sequence in sequences]
        with hooked(self._model, {}, {}) as outputs:
            caching = {cache_argument(self._model.forward): cache, "use_cache": True}
            self._model.base_model(**tree.inputs(self._model.device), **caching)
        keys, values = (torch.cat([layer[part] for layer in cache]) for part in (0, 1))
        residuals_LTH = torch.cat(outputs)
        return [
            CleanPass(
                tokens, keys[:, :, path], values[:, :, path], residuals_LTH[:, path[-PATCHABLE:]]
            )
            for tokens, path in zip(sequences, paths, strict=True)
        ]
