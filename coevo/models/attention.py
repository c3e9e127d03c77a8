"""Attention over a prefix tree, as a back end of transformers."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import torch
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from coevo.models.blocks import Block, blocks
from coevo.models.tree import PrefixTree

# The back end's name, and that of the argument through which a `TreePass` reaches the layers.
TREE = "coevo_tree"
# The cost of one more call of attention, in pairs of query and key. The second is an estimate.
CPU_OVERHEAD, GPU_OVERHEAD = 2_000, 1_000_000
# CUDA's kernel copies a mask in every layer, unless its row stride is a multiple of this.
ALIGNMENT = 16

# Each attention layer's keys and values, [tokens, heads, width].
States = Mapping[torch.nn.Module, tuple[torch.Tensor, torch.Tensor]]
# The memory behind those states, with room for more tokens.
Buffers = dict[Hashable, torch.Tensor]


class TreePass:
    """One pass over the nodes from `start` on, given the `past` states of those before.

    `kept_N` are the rows whose logits are asked for. It gathers the `states` of all nodes, if
    `caching`. A layer may be run twice, as activation checkpointing does. Without gradient,
    the states can grow within `buffers`, so that a decoding step does not copy them all.
    """

    def __init__(
        self,
        tree: PrefixTree,
        start: int,
        past: States,
        kept_N: torch.Tensor,
        caching: bool,
        buffers: Buffers | None = None,
    ) -> None:
        self.kept_N, self._past, self._caching, self._buffers = kept_N, past, caching, buffers
        self.states: dict[torch.nn.Module, tuple[torch.Tensor, torch.Tensor]] = {}
        self.windows: set[int | None] = set()
        self._depths = np.array(tree.depths)
        overhead = CPU_OVERHEAD if kept_N.is_cpu else GPU_OVERHEAD
        self._blocks = blocks(tree, start, overhead)
        keys = np.concatenate([block.keys for block in self._blocks])
        whole = len(self._blocks) == 1 and len(keys) == len(tree)
        self._keys = None if whole else torch.from_numpy(keys).to(kept_N.device)
        self._masks: dict[tuple[int, int | None], list[torch.Tensor]] = {}

    def attend(
        self,
        layer: torch.nn.Module,
        inputs: tuple[torch.Tensor, torch.Tensor, torch.Tensor],
        window: int | None,
        **options: Any,
    ) -> torch.Tensor:
        """`inputs` are query, key and value, [1, heads, tokens, width].

        T counts tokens, H key-value heads, and G the query heads of each. Those become rows of
        their own, so that no key is repeated for them.
        """
        query, keys_THD, values_THD = (part[0].transpose(0, 1) for part in inputs)
        if layer in self._past:
            keys_THD = self._appended((layer, "keys"), self._past[layer][0], keys_THD)
            values_THD = self._appended((layer, "values"), self._past[layer][1], values_THD)
        if self._caching:
            self.states[layer] = keys_THD, values_THD
        self.windows.add(window)
        if self._keys is not None:
            keys_THD, values_THD = (s.index_select(0, self._keys) for s in (keys_THD, values_THD))
        query_TGHD = query.unflatten(1, (keys_THD.size(1), -1)).transpose(1, 2)
        group = query_TGHD.size(1)
        if (group, window) not in self._masks:
            masks = [self._mask(block, group, window, values_THD) for block in self._blocks]
            self._masks[group, window] = masks
        masks = self._masks[group, window]
        rows, columns = ([mask.size(side) for mask in masks] for side in (0, 1))
        parts = zip(
            _heads_first(query_TGHD.flatten(0, 1), rows),
            _heads_first(keys_THD, columns),
            _heads_first(values_THD, columns),
            masks,
            strict=True,
        )
        output = torch.cat([_attend(*part, **options).transpose(1, 2) for part in parts], dim=1)
        return torch.unflatten(output, 1, (-1, group)).transpose(2, 3).flatten(2, 3)

    def _appended(
        self, name: Hashable, past_THD: torch.Tensor, new_THD: torch.Tensor
    ) -> torch.Tensor:
        if self._buffers is None:
            return torch.cat([past_THD, new_THD])
        start, end = len(past_THD), len(past_THD) + len(new_THD)
        if len(self._buffers.get(name, ())) < end:
            self._buffers[name] = past_THD.new_empty(2 * end, *past_THD.shape[1:])
            self._buffers[name][:start] = past_THD
        self._buffers[name][start:end] = new_THD
        return self._buffers[name][:end]

    def _mask(
        self, block: Block, group: int, window: int | None, like: torch.Tensor
    ) -> torch.Tensor:
        sees_QK, width = block.sees_QK, len(block.keys)
        if window:
            distances_QK = self._depths[block.queries][:, None] - self._depths[block.keys]
            sees_QK = sees_QK & (distances_QK < window)
        padded = torch.from_numpy(np.pad(sees_QK, ((0, 0), (0, -width % ALIGNMENT))))
        mask = torch.where(padded.to(like.device), 0.0, -torch.inf).to(like.dtype)
        return mask.repeat_interleave(group, dim=0)[:, :width]


def _heads_first(rows_THD: torch.Tensor, sizes: list[int]) -> list[torch.Tensor]:
    return [part.transpose(1, 2) for part in rows_THD[None].split_with_sizes(sizes, dim=1)]


def _attend(
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    mask: torch.Tensor,
    scaling: float | None,
    softcap: float | None,
    dropout: float,
) -> torch.Tensor:
    if softcap is None:
        return scaled_dot_product_attention(query, key, value, mask, dropout, scale=scaling)
    scores = query @ key.mT * (scaling or query.size(-1) ** -0.5)
    weights = (torch.tanh(scores / softcap) * softcap + mask).softmax(-1, dtype=torch.float32)
    return torch.dropout(weights.to(value.dtype), dropout, train=True) @ value


def _forward(
    layer: torch.nn.Module,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: torch.Tensor | None,
    **kwargs: Any,
) -> tuple[torch.Tensor, None]:
    """transformers' attention function. A pass without a `TreePass` gets plain SDPA."""
    if TREE not in kwargs:
        return sdpa_attention_forward(layer, query, key, value, attention_mask, **kwargs)
    output = kwargs[TREE].attend(
        layer,
        (query, key, value),
        kwargs.get("sliding_window"),
        scaling=kwargs.get("scaling"),
        softcap=kwargs.get("softcap"),
        dropout=kwargs.get("dropout", 0.0),
    )
    return output, None


AttentionInterface.register(TREE, _forward)
AttentionMaskInterface.register(TREE, sdpa_mask)
