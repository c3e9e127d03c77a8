"""The settings of the duel, and the constants of its rules."""

from typing import Literal

from coevo.core import Settings
from coevo.core.settings import fixed


class DuelSettings(Settings):
    scenarios: Literal["classic", "generated"] = "classic"
    """`classic` is the same in every split. `generated` holds wordings out of training."""

    # For each step of an episode, its share of the positions that are trained on.
    starts: tuple[float, ...] = fixed((0.40, 0.35, 0.25))
    # The moves and breaches that are remembered across episodes.
    memory: int = fixed(10)
    # How often a sparring script plays a wrong move.
    sparring_error: float = fixed(0.2)
