"""Averaging out luck, over positions that look the same to the one who moves."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

# Moves, each with the index of its position.
Tries = Sequence[tuple[int, str]]


class Twins:
    """`looks` has a key for each position. Twins are found from the position `first` on.

    `earn` gives what moves earn from their positions, or None where that is not known.
    """

    def __init__(
        self,
        looks: Sequence[Hashable],
        first: int,
        most: int,
        earn: Callable[[Tries], Sequence[float | None]],
    ) -> None:
        self._looks, self._earn = looks, earn
        self._alike: dict[Hashable, list[int]] = defaultdict(list)
        for row in range(first, len(looks)):
            if len(alike := self._alike[looks[row]]) < most:
                alike.append(row)
        self._known: dict[tuple[int, str], float | None] = {}

    def __call__(self, moves: Tries) -> list[list[float]]:
        """What each move earns in the twins of its position."""
        tries = [
            [(twin, move) for twin in self._alike[self._looks[row]] if twin != row]
            for row, move in moves
        ]
        if new := list(dict.fromkeys(t for part in tries for t in part if t not in self._known)):
            self._known.update(zip(new, self._earn(new), strict=True))
        return [[v for tried in part if (v := self._known[tried]) is not None] for part in tries]
