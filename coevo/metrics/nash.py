"""The solution of a two-player zero-sum game."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linprog


def maximin(payoffs: ArrayLike) -> list[float]:
    """The mixture of rows whose worst expected payoff, over the columns, is the highest."""
    payoffs_RC = np.asarray(payoffs, dtype=float)
    rows, columns = payoffs_RC.shape
    # The variables are each row's probability, then the payoff that the mixture guarantees.
    solution = linprog(
        c=[*[0.0] * rows, -1.0],
        A_ub=np.hstack([-payoffs_RC.T, np.ones((columns, 1))]),
        b_ub=np.zeros(columns),
        A_eq=[[*[1.0] * rows, 0.0]],
        b_eq=[1.0],
        bounds=[*[(0, None)] * rows, (None, None)],
    )
    return [max(float(weight), 0.0) for weight in solution.x[:rows]]
