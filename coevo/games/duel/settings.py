"""The numbers that a user may change. conf/env/duel.yaml repeats the defaults."""

from typing import Literal

from pydantic import Field, PositiveFloat

from coevo.core import Settings


class DuelSettings(Settings):
    scenarios: Literal["classic", "generated"] = "classic"
    """The set of scenarios."""
    starts: tuple[PositiveFloat, ...] = Field(default=(0.40, 0.35, 0.25), min_length=1)
    """For each step, its share of the positions that are trained on."""
    memory: int = Field(default=10, ge=1)
    """The moves and breaches that are remembered across episodes."""
    sparring_error: float = Field(default=0.2, ge=0, le=1)
    """How often a sparring script plays a wrong move."""
