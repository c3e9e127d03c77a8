"""The order in which a phase's rows are trained on."""

from collections import Counter
from collections.abc import Sequence
from random import Random
from typing import TypeVar

Row = TypeVar("Row")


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
