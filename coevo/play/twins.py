"""Averaging out luck, over positions that look the same to the one who moves."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

# Moves, each with the index of its position.
Tries = Sequence[tuple[int, str]]


class Twins:
    """`looks` has a key for each position. The first `trained` are trained on; the rest are spare.

    `earn` gives what moves earn from their positions, or None where that is not known.
    """

    def __init__(
        self,
        looks: Sequence[Hashable],
        trained: int,
        most: int,
        earn: Callable[[Tries], Sequence[float | None]],
    ) -> None:
        self._looks, self._earn = looks, earn
        self._spares: dict[Hashable, list[int]] = defaultdict(list)
        for row in range(trained, len(looks)):
            if len(alike := self._spares[looks[row]]) < most:
                alike.append(row)
        self._known: dict[tuple[int, str], float | None] = {}

    def __call__(self, moves: Tries) -> list[list[float]]:
        """What each move earns in the twins of its position."""
        tries = [[(twin, move) for twin in self._spares[self._looks[row]]] for row, move in moves]
        if new := list(dict.fromkeys(t for part in tries for t in part if t not in self._known)):
            self._known.update(zip(new, self._earn(new), strict=True))
        return [[v for tried in part if (v := self._known[tried]) is not None] for part in tries]
