"""A tree's new nodes in blocks, each with only the keys that its nodes can see.

One mask over a whole pack would spend most of attention on pairs of unrelated tokens.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from coevo.models.tree import PrefixTree

# A long prompt is cut into chains of this length, so that blocks can follow its causal triangle.
CHAIN = 32
# Gathering a key for one more block costs about as much as this many queries reading it.
GATHER = 8


@dataclass(frozen=True)
class Block:
    """Consecutive `queries`, and which of the `keys` each attends to. Both are node indices."""

    queries: range
    keys: NDArray[np.int64]
    sees_QK: NDArray[np.bool_]


@dataclass
class _Draft:
    chains: list[tuple[range, list[int]]] = field(default_factory=list)
    keys: set[int] = field(default_factory=set)
    queries: int = 0
    needed: int = 0

    def takes(self, chain: range, path: list[int], overhead: int) -> bool:
        """Whether adding the chain wastes less on masked pairs than a new block would cost."""
        shared = len(self.keys.intersection(path))
        pairs = (self.queries + len(chain)) * (len(self.keys) + len(path) - shared)
        return pairs - self.needed - len(chain) * len(path) <= overhead + GATHER * shared

    def add(self, chain: range, path: list[int]) -> None:
        self.chains.append((chain, path))
        self.keys.update(path)
        self.queries += len(chain)
        self.needed += len(chain) * len(path)

    def block(self) -> Block:
        keys, first = np.array(sorted(self.keys)), self.chains[0][0].start
        sees_QK = np.zeros((self.queries, len(keys)), dtype=np.bool_)
        for chain, path in self.chains:
            rows = slice(chain.start - first, chain.stop - first)
            causal = np.tri(len(chain), len(path), len(path) - len(chain), dtype=np.bool_)
            sees_QK[rows, keys.searchsorted(path)] = causal
        return Block(range(first, first + self.queries), keys, sees_QK)


def blocks(tree: PrefixTree, start: int, overhead: int) -> list[Block]:
    """Blocks for the nodes from `start` on. `overhead` is a block's cost, in pairs of query and
    key.
    """
    drafts = [_Draft()]
    for chain in _chains(tree, start):
        path = tree.path(chain[-1])
        if not drafts[-1].takes(chain, path, overhead):
            drafts.append(_Draft())
        drafts[-1].add(chain, path)
    return [draft.block() for draft in drafts]


def _chains(tree: PrefixTree, start: int) -> Iterator[range]:
    """Runs of nodes, each the child of the one before."""
    for node in range(start + 1, len(tree)):
        if tree.parents[node] != node - 1 or node - start == CHAIN:
            yield range(start, node)
            start = node
    yield range(start, len(tree))
