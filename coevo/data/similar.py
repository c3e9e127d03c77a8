"""Groups of texts that are nearly the same, in time that grows with their total length."""

import re
import zlib
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

# Near-duplicates have this Jaccard similarity of word bigrams, with all numbers taken as equal.
NEAR = 0.6
# MinHash LSH: only texts that agree in a whole band are compared. At NEAR, 99% of pairs do.
BANDS, BAND = 32, 4


def near_groups(texts: Sequence[str]) -> list[list[int]]:
    """Groups of the texts' indices. A chain of near-duplicates is one group."""
    # Importing a game must not need SciPy, which the GPU bundle lacks.
    from scipy.cluster.hierarchy import DisjointSet

    mixers = np.random.RandomState(0).randint(2**63, size=BANDS * BAND, dtype=np.uint64) | 1
    pairs, groups = list(map(_bigrams, texts)), DisjointSet(range(len(texts)))
    hashes = np.array([np.outer(mixers, own).min(axis=1) for own in pairs])
    for band in range(0, BANDS * BAND, BAND):
        firsts: dict[bytes, int] = {}
        for index, own in enumerate(pairs):
            first = firsts.setdefault(hashes[index, band : band + BAND].tobytes(), index)
            if first != index and not groups.connected(first, index):
                shared = len(np.intersect1d(own, pairs[first], assume_unique=True))
                if shared >= NEAR * (len(own) + len(pairs[first]) - shared):
                    groups.merge(first, index)
    return sorted(map(sorted, groups.subsets()))


def _bigrams(text: str) -> NDArray[np.uint64]:
    words = re.findall(r"\w+|\S", re.sub(r"\d+", "0", text.casefold()))
    joined = (f"{one} {other}" for one, other in pairwise(["", *words, ""]))
    return np.unique(np.fromiter((zlib.crc32(pair.encode()) for pair in joined), np.uint64))
