"""Constrained decoding of a finite choice, from one scoring pass."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from coevo.models.tree import Tokens


@dataclass(frozen=True)
class Preference:
    best: str
    probabilities: Mapping[str, float]


class ChoiceTrie:
    """Options as token paths. Past its last fork an option is forced, and needs no scoring.

    `best` takes the likeliest legal token at each fork. So it is the move that plain greedy
    decoding gives, whenever that is legal.
    """

    def __init__(self, completions: Mapping[str, Tokens]) -> None:
        self.stems = {
            option: _stem(tokens, [other for other in completions.values() if other != tokens])
            for option, tokens in completions.items()
        }

    def read(self, stem_logps: Sequence[Sequence[float]]) -> Preference:
        forks: dict[Tokens, dict[int, float]] = defaultdict(dict)
        for stem, logps in zip(self.stems.values(), stem_logps, strict=True):
            for depth, logp in enumerate(logps):
                forks[stem[:depth]][stem[depth]] = logp
        path: Tokens = ()
        while path in forks:
            path += (max(forks[path], key=forks[path].__getitem__),)
        probabilities = {
            option: math.prod(_share(forks[stem[:i]], token) for i, token in enumerate(stem))
            for option, stem in self.stems.items()
        }
        return Preference(next(o for o, stem in self.stems.items() if stem == path), probabilities)


def _stem(tokens: Tokens, others: Sequence[Tokens]) -> Tokens:
    """The shortest prefix that no other option has."""
    prefixes = (tokens[:length] for length in range(1, len(tokens)))
    return next((p for p in prefixes if all(o[: len(p)] != p for o in others)), tokens)


def _share(logps: Mapping[int, float], token: int) -> float:
    top = max(logps.values())
    return math.exp(logps[token] - top) / sum(math.exp(logp - top) for logp in logps.values())
