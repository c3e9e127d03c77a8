"""The model's passes over one growing prefix tree, which run no node twice."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from coevo.models.attention import TREE, Buffers, States, TreePass
from coevo.models.engine import check_finite
from coevo.models.tree import PrefixTree, Tokens, shared_length


@dataclass(frozen=True)
class Forward:
    """A causal LM's forward pass, on the tree's attention. It takes indices as `logits_to_keep`."""

    call: Callable[..., Any]
    device: torch.device


@dataclass(frozen=True)
class Prefix:
    """Tokens with their cached keys and values. If those have a gradient, it flows through them."""

    tokens: Tokens
    states: States


class Walk:
    def __init__(self, forward: Forward, caching: bool = True) -> None:
        self.tree = PrefixTree()
        self._forward, self._caching = forward, caching
        self._states: States = {}
        self._ran = 0
        self._buffers: Buffers | None = None

    def start_decoding(self) -> None:
        """Many small passes follow, none of them with gradient."""
        self._buffers = {}

    def resume(self, sequences: Iterable[Tokens], known: Sequence[Prefix]) -> None:
        """Before the first pass, reuse the longest known prefix of each sequence."""
        if not self._caching or not known:
            return
        parts: list[States] = []
        for sequence in dict.fromkeys(sequences):
            lengths = [shared_length(sequence, prefix.tokens) for prefix in known]
            end, before = max(lengths), len(self.tree)
            self.tree.add(sequence[:end])
            if new := len(self.tree) - before:
                parts.append(_select(known[lengths.index(end)].states, slice(end - new, end)))
        self._states, self._ran = _joined(parts), len(self.tree)

    def run(self, nodes: Sequence[int]) -> torch.Tensor:
        """Run the nodes that are new, and give the logits of those named among them."""
        device, start, tree = self._forward.device, self._ran, self.tree
        kept_N = torch.tensor([node - start for node in nodes], dtype=torch.long, device=device)
        tree_pass = TreePass(tree, start, self._states, kept_N, self._caching, self._buffers)
        ids, depths = torch.tensor([[tree.tokens[start:]], [tree.depths[start:]]], device=device)
        output = self._forward.call(
            input_ids=ids,
            position_ids=depths,
            # Given a mask of four dimensions, transformers builds none of its own.
            attention_mask=torch.ones(1, 1, 1, 1, dtype=torch.bool, device=device),
            logits_to_keep=kept_N,
            use_cache=False,
            **{TREE: tree_pass},
        )
        self._states, self._ran = dict(tree_pass.states), len(tree)
        logits_NV: torch.Tensor = output.logits.squeeze(0)
        return check_finite(logits_NV.float())

    def known(self, tokens: Tokens) -> list[int]:
        """The nodes of the sequence's longest prefix that has been run."""
        return [node for node in self.tree.find(tokens) if node < self._ran]

    def prefix(self, tokens: Tokens) -> Prefix:
        """The sequence's longest prefix that has been run and cached."""
        nodes = self.known(tokens)
        if not self._caching or not nodes:
            return Prefix((), {})
        nodes_T = torch.tensor(nodes, device=self._forward.device)
        return Prefix(tokens[: len(nodes)], _select(self._states, nodes_T))


def _select(states: States, tokens: slice | torch.Tensor) -> States:
    def rows(part: torch.Tensor) -> torch.Tensor:
        return part[tokens] if isinstance(tokens, slice) else part.index_select(0, tokens)

    return {layer: (rows(keys), rows(values)) for layer, (keys, values) in states.items()}


def _joined(parts: Sequence[States]) -> States:
    def side(layer: torch.nn.Module, index: int) -> torch.Tensor:
        return torch.cat([part[layer][index] for part in parts])

    return {layer: (side(layer, 0), side(layer, 1)) for layer in (parts[0] if parts else ())}
