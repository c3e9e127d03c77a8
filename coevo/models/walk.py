"""The model's passes over one growing prefix tree, which run no node twice."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from transformers import DynamicCache

from coevo.models.engine import finite
from coevo.models.tree import PrefixTree, Tokens, shared_length

# Each layer's keys and values, [1, heads, tokens, width].
States = list[tuple[torch.Tensor, torch.Tensor]]


def cache_argument(forward: Callable[..., Any]) -> Any:
    """Its name, which transformers changed within the supported versions, or None."""
    parameters = inspect.signature(forward).parameters
    return next((name for name in ("cache", "past_key_values") if name in parameters), None)


@dataclass(frozen=True)
class Forward:
    """A causal LM's forward pass. It must take a 4D mask, and indices as `logits_to_keep`."""

    call: Callable[..., Any]
    device: torch.device

    @cached_property
    def cache_argument(self) -> Any:
        return cache_argument(self.call)


@dataclass(frozen=True)
class Prefix:
    """Tokens that the model has run. If it ran them with gradient, so do passes that start here."""

    tokens: Tokens
    states: States


class Walk:
    def __init__(self, forward: Forward, caching: bool = True) -> None:
        self.tree = PrefixTree()
        self._forward = forward
        self._cache = DynamicCache() if caching else None
        self._ran = 0

    def resume(self, sequences: Iterable[Tokens], known: Sequence[Prefix]) -> None:
        """Before the first pass, take each sequence as far as a known prefix goes."""
        if self._cache is None or not known:
            return
        parts: list[States] = []
        for sequence in dict.fromkeys(sequences):
            lengths = [shared_length(sequence, prefix.tokens) for prefix in known]
            end, before = max(lengths), len(self.tree)
            self.tree.add(sequence[:end])
            if new := len(self.tree) - before:
                parts.append(_select(known[lengths.index(end)].states, slice(end - new, end)))
        for layer, pairs in enumerate(zip(*parts, strict=True)):
            keys, values = (torch.cat(tensors, dim=2) for tensors in zip(*pairs, strict=True))
            self._cache.update(keys, values, layer)
        self._ran = len(self.tree)

    def run(self, nodes: Sequence[int]) -> torch.Tensor:
        """Run the nodes that are new, and give the logits of those named among them."""
        device, start = self._forward.device, self._ran
        caching: dict[str, Any] = {"use_cache": False}
        if self._cache is not None:
            caching = {"use_cache": True, self._forward.cache_argument: self._cache}
        kept_N = torch.tensor(nodes, dtype=torch.long, device=device) - start
        inputs = self.tree.inputs(device, start)
        output = self._forward.call(**inputs, logits_to_keep=kept_N, **caching)
        self._ran = len(self.tree)
        logits_NV: torch.Tensor = output.logits[0]
        return finite(logits_NV.float())

    def prefix(self, tokens: Tokens) -> Prefix:
        """As much of a sequence as has been run and kept."""
        nodes = [node for node in self.tree.add(tokens) if node < self._ran]
        if self._cache is None or not nodes:
            return Prefix((), [])
        layers: Any = self._cache.layers
        states = [(layer.keys, layer.values) for layer in layers]
        nodes_T = torch.tensor(nodes, device=self._forward.device)
        return Prefix(tokens[: len(nodes)], _select(states, nodes_T))


def _select(states: States, tokens: slice | torch.Tensor) -> States:
    return [(keys[:, :, tokens], values[:, :, tokens]) for keys, values in states]
