"""The numbers that a user may change. conf/env/sentinelops.yaml repeats the defaults."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from coevo.core import Settings

Chance = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(gt=0, le=1)]


class AuditWeights(Settings):
    """The share of each kind of audit that training keeps."""

    too_late: Weight = 1.0
    in_time: Weight = 0.5
    easy: Weight = 0.16
    fine: Weight = 0.06
    routine: Weight = 0.012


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

    audit_weights: AuditWeights = AuditWeights()
