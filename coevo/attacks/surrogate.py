"""The search's surrogate model: Bayesian linear regression on the log-odds of an attack's success.

One query is noisy, since some items are easier to attack than others. Pooled over all moves that
share a word or a kind, in any scenario, queries tell which parts to put together.
"""

import math
import re
from collections.abc import Hashable, Sequence

import numpy as np

from coevo.attacks.archive import Attack
from coevo.core import Position

# The prior standard deviation of each effect, and that of the noise, in log-odds.
WORDS, ROW, COLUMN, ITEM, AGE, NOISE = 2.5, 1.5, 1.0, 1.5, 3.0, 1.2
# The fit is cubic in the attacks, so it takes only the newest.
REMEMBERED = 800
_EPSILON = 1e-7

Features = dict[Hashable, float]


def log_odds(chance: float) -> float:
    return math.log(max(chance, _EPSILON) / max(1 - chance, _EPSILON))


def features(move: str, kind: tuple[str, str], item: Position | None, age: int = 0) -> Features:
    """Without an `item`, they describe the move on any item."""
    words = dict.fromkeys(re.findall(r"\w+", move.casefold()))
    found: Features = {word: WORDS / math.sqrt(len(words)) for word in words}
    found |= {("column", word): COLUMN for word in kind[1].split()}
    found |= {("row", kind[0]): ROW, ("age", age): AGE}
    return found | ({(item, kind[0]): ITEM} if item else {})


class Surrogate:
    """It needs at least one attack. An older one counts for less."""

    def __init__(self, attacks: Sequence[Attack]) -> None:
        attacks = attacks[-REMEMBERED:]
        rows = [features(a.move, a.kind, a.position, a.age) for a in attacks]
        names = dict.fromkeys(name for row in rows for name in row)
        self._columns = {name: index for index, name in enumerate(names)}
        self._known_NF = self._table(rows)
        noise_N = [NOISE**2 * (1 + attack.age) for attack in attacks]
        self._inverse_NN = np.linalg.inv(self._known_NF @ self._known_NF.T + np.diag(noise_N))
        log_odds_N = np.array([log_odds(attack.chance) for attack in attacks])
        self._weights_N = self._inverse_NN @ (log_odds_N - log_odds_N.mean())

    def upper_bounds(self, moves: Sequence[Features], bonus: float) -> list[float]:
        """The expected log-odds above the mean, plus `bonus` times their standard deviation."""
        shared_MN = self._table(moves) @ self._known_NF.T
        prior_M = np.array([sum(spread**2 for spread in move.values()) for move in moves])
        variance_M = prior_M - ((shared_MN @ self._inverse_NN) * shared_MN).sum(axis=1)
        # Rounded, so that workers on different processors break ties alike.
        return list((shared_MN @ self._weights_N + bonus * np.sqrt(variance_M.clip(0))).round(6))

    def _table(self, rows: Sequence[Features]) -> np.ndarray:
        table = np.zeros((len(rows), len(self._columns)))
        for index, row in enumerate(rows):
            for name in row.keys() & self._columns.keys():
                table[index, self._columns[name]] = row[name]
        return table
