"""Token sequences as a prefix tree, laid out as one row for a causal model."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.typing import NDArray

Tokens = tuple[int, ...]
ROOT = -1


class PrefixTree:
    """Each node is a token, at the position of its depth, that attends to its ancestors only."""

    def __init__(self) -> None:
        self.tokens: list[int] = []
        self._depths: list[int] = []
        self._sees: list[NDArray[np.bool_]] = []
        self._children: dict[tuple[int, int], int] = {}

    def __len__(self) -> int:
        return len(self.tokens)

    def add(self, sequence: Tokens) -> list[int]:
        """The node of each token, reusing those of a prefix that is there already."""
        nodes, node = [], ROOT
        for token in sequence:
            if (node, token) not in self._children:
                self._children[node, token] = self.grow(node, token)
            node = self._children[node, token]
            nodes.append(node)
        return nodes

    def grow(self, parent: int, token: int) -> int:
        """A new node under `parent`."""
        node = len(self)
        sees = np.zeros(node + 1, dtype=np.bool_)
        sees[node] = True
        if parent != ROOT:
            sees[: parent + 1] = self._sees[parent]
        self.tokens.append(token)
        self._depths.append(0 if parent == ROOT else self._depths[parent] + 1)
        self._sees.append(sees)
        return node

    def inputs(self, device: torch.device, start: int = 0) -> dict[str, torch.Tensor]:
        """Model inputs for the nodes from `start` on. Earlier ones must be in the model's cache."""
        mask_QK = np.zeros((len(self) - start, len(self)), dtype=np.bool_)
        for row, sees in zip(mask_QK, self._sees[start:], strict=True):
            row[: len(sees)] = sees
        return {
            "input_ids": torch.tensor([self.tokens[start:]], device=device),
            "position_ids": torch.tensor([self._depths[start:]], device=device),
            "attention_mask": torch.from_numpy(mask_QK)[None, None].to(device),
        }


def packs(sequences: Sequence[Tokens], budget: int) -> Iterator[list[int]]:
    """Indices of the sequences, in groups of about `budget` distinct tokens.

    The mask is quadratic in a pack, hence the budget. A pack outgrows it only while the next
    sequence shares most of it, as with many completions of one long prompt.
    """
    pack: list[int] = []
    size = 0
    for index in sorted(range(len(sequences)), key=sequences.__getitem__):
        sequence = sequences[index]
        shared = shared_length(sequences[pack[-1]], sequence) if pack else 0
        new = len(sequence) - shared
        if pack and new and size + new > budget and 2 * shared <= size:
            yield pack
            pack, size, new = [], 0, len(sequence)
        pack.append(index)
        size += new
    if pack:
        yield pack


def shared_length(first: Tokens, second: Tokens) -> int:
    differing = (i for i, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differing, min(len(first), len(second)))
