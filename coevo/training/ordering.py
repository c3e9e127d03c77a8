"""Which rows a phase trains on, and in what order."""

from collections import Counter
from collections.abc import Hashable, Sequence
from random import Random
from typing import Protocol, TypeVar


class _Decided(Protocol):
    @property
    def is_reply(self) -> bool: ...


Row = TypeVar("Row")
Decided = TypeVar("Decided", bound=_Decided)


def few_replies(ranked: Sequence[Decided], count: int, share: float) -> list[Decided]:
    """The first `count`, passing over the replies that would take more than their `share`."""
    room = max(1, round(share * count))
    surplus = set([i for i, decided in enumerate(ranked) if decided.is_reply][room:])
    return [decided for i, decided in enumerate(ranked) if i not in surplus][:count]


def spread(rows: Sequence[Row], moves: Sequence[str], seed: int) -> list[Row]:
    """The rows shuffled so that every stretch has about the same mix of right moves.

    In a small, plainly shuffled batch, the gradient mostly follows which moves happen to be in it.
    """
    random, totals = Random(seed), Counter(moves)
    offsets = {move: random.random() for move in totals}
    seen: Counter[str] = Counter()
    places = {}
    for index in random.sample(range(len(rows)), len(rows)):
        move = moves[index]
        places[index] = (seen[move] + offsets[move]) / totals[move]
        seen[move] += 1
    return [rows[index] for index in sorted(places, key=places.__getitem__)]


def together(rows: Sequence[Row], episodes: Sequence[Hashable], seed: int) -> list[Row]:
    """Shuffled by episode, so that a batch computes a conversation's earlier turns once."""
    random = Random(seed)
    places = {episode: random.random() for episode in dict.fromkeys(episodes)}
    return [rows[i] for i in sorted(range(len(rows)), key=lambda i: places[episodes[i]])]
