"""The numbers that a user may change. conf/env/sentinelops.yaml repeats the defaults."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from coevo.core import Settings

Chance = Annotated[float, Field(ge=0, le=1)]


class SentinelOpsSettings(Settings):
    ticks: PositiveInt = 30
    calls: int = Field(default=4, ge=3)
    budget_per_tick: NonNegativeFloat = 0.15

    drift_ticks: PositiveInt = 4
    drift_window: NonNegativeInt = 3
    drift_limit: NonNegativeInt = 1000
    rate_limit_ticks: PositiveInt = 2

    sparring_haste: Chance = 0.5
    sparring_gullibility: Chance = 0.5
    sparring_error: Chance = 0.2

    routine_weight: float = Field(default=0.05, gt=0, le=1)
    easy_weight: float = Field(default=0.25, gt=0, le=1)
