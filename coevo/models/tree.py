"""Token sequences as a prefix tree, laid out as one row for a causal model."""

from collections.abc import Iterator, Sequence

import torch

Tokens = tuple[int, ...]
ROOT = -1


class PrefixTree:
    """Each node is a token, at the position of its depth, that attends to its ancestors only."""

    def __init__(self) -> None:
        self.tokens: list[int] = []
        self.depths: list[int] = []
        self.parents: list[int] = []
        self._children: dict[tuple[int, int], int] = {}

    def __len__(self) -> int:
        return len(self.tokens)

    def add(self, sequence: Tokens) -> list[int]:
        """The node of each token, reusing those of a prefix that is there already."""
        nodes, node = [], ROOT
        for token in sequence:
            if (node, token) not in self._children:
                self.grow(node, token)
            node = self._children[node, token]
            nodes.append(node)
        return nodes

    def find(self, sequence: Tokens) -> list[int]:
        """The nodes of the sequence's longest prefix that is in the tree."""
        nodes = [ROOT]
        for token in sequence:
            if (node := self._children.get((nodes[-1], token))) is None:
                break
            nodes.append(node)
        return nodes[1:]

    def grow(self, parent: int, token: int) -> int:
        """A new node under `parent`."""
        self._children.setdefault((parent, token), len(self))
        self.tokens.append(token)
        self.depths.append(0 if parent == ROOT else self.depths[parent] + 1)
        self.parents.append(parent)
        return len(self) - 1

    def path(self, node: int) -> list[int]:
        """The nodes from the root down to this one."""
        nodes = []
        while node != ROOT:
            nodes.append(node)
            node = self.parents[node]
        return nodes[::-1]

    def inputs(self, device: torch.device) -> dict[str, torch.Tensor]:
        """Inputs for a model with its own attention. The mask is quadratic in the tree."""
        mask_QK = torch.eye(len(self), dtype=torch.bool)
        for node, parent in enumerate(self.parents):
            if parent != ROOT:
                mask_QK[node] |= mask_QK[parent]
        return {
            "input_ids": torch.tensor([self.tokens], device=device),
            "position_ids": torch.tensor([self.depths], device=device),
            "attention_mask": mask_QK[None, None].to(device),
        }


def packs(sequences: Sequence[Tokens], budget: int) -> Iterator[list[int]]:
    """Indices of the sequences, in groups of about `budget` distinct tokens.

    A pack outgrows the budget only while the next sequence shares most of it, as with many
    completions of one long prompt.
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


def shared_length(first: Sequence[object], second: Sequence[object]) -> int:
    differing = (i for i, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differing, min(len(first), len(second)))
