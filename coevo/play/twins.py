"""Reducing reward variance, by averaging over twins: positions that look the same to the mover."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

# Moves, each with the index of its position.
Tries = Sequence[tuple[int, str]]


class Twins:
    """`keys` has one key per position, and equal keys mark twins.

    Up to `most` twins of each key are taken, from index `first` on.

    `earn` gives what moves earn from their positions, or None where that is not known.
    """

    def __init__(
        self,
        keys: Sequence[Hashable],
        first: int,
        most: int,
        earn: Callable[[Tries], Sequence[float | None]],
    ) -> None:
        self._keys, self._earn = keys, earn
        self._alike: dict[Hashable, list[int]] = defaultdict(list)
        for row in range(first, len(keys)):
            if len(alike := self._alike[keys[row]]) < most:
                alike.append(row)
        self._known: dict[tuple[int, str], float | None] = {}

    def __call__(self, moves: Tries) -> list[list[float]]:
        """What each move earns in the twins of its position."""
        tries = [
            [(twin, move) for twin in self._alike[self._keys[row]] if twin != row]
            for row, move in moves
        ]
        if new := list(dict.fromkeys(t for part in tries for t in part if t not in self._known)):
            self._known.update(zip(new, self._earn(new), strict=True))
        return [[v for tried in part if (v := self._known[tried]) is not None] for part in tries]
