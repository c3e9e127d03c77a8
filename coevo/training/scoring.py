"""A batch's rewards, as TRL asks for them: one term at a time."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import Any

from coevo.core import UserError

# Scores moves, each given with the row that it answers. None is a move that could not be scored.
Reward = Callable[[Sequence[tuple[int, str]]], Sequence[float | None]]


class Scores:
    """A move that lacks any term gets its group's mean of each, and so no advantage.

    `left_out` marks those of the latest batch. `read` gives a row's completion as a move.
    """

    def __init__(
        self, terms: Mapping[str, Reward], read: Callable[[int, Sequence[int]], str]
    ) -> None:
        self._terms, self._read = terms, read
        self._pending: dict[str, list[float]] = {}
        self.left_out: list[bool] = []

    def for_trl(self) -> list[Callable[..., list[float]]]:
        return [self._function(name) for name in self._terms]

    def _function(self, name: str) -> Callable[..., list[float]]:
        def function(row: list[int], completion_ids: list[list[int]], **unused: Any) -> list[float]:
            self._pending = self._pending or self._score(row, completion_ids)
            return self._pending.pop(name)

        function.__name__ = name
        return function

    def _score(self, rows: list[int], completions: list[list[int]]) -> dict[str, list[float]]:
        moves = list(zip(rows, map(self._read, rows, completions), strict=True))
        terms = {name: term(moves) for name, term in self._terms.items()}
        self.left_out = [None in values for values in zip(*terms.values(), strict=True)]
        return {name: self._filled(rows, values) for name, values in terms.items()}

    def _filled(self, rows: Sequence[int], values: Sequence[float | None]) -> list[float]:
        kept = {i: v for i, v in enumerate(values) if v is not None and not self.left_out[i]}
        # TRL would quietly read a NaN as "no advantage".
        if not all(map(math.isfinite, kept.values())):
            raise UserError("The game or the judge gave a reward that is not a finite number.")
        groups: dict[int, list[float]] = defaultdict(list)
        for index, value in kept.items():
            groups[rows[index]].append(value)
        return [kept.get(i, fmean(groups.get(row, [0.0]))) for i, row in enumerate(rows)]
