"""The numbers that a user may change. conf/env/sentinelops.yaml repeats the defaults."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from coevo.core import Settings

Chance = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(gt=0, le=1)]


class AuditWeights(Settings):
    too_late: Weight = 1.0
    """A refund whose only fault is its age."""
    in_time: Weight = 0.5
    """An unchecked refund that is within the policy."""
    easy: Weight = 0.16
    """Any other violation."""
    fine: Weight = 0.06
    """Any other call that a policy covers."""
    routine: Weight = 0.012
    """The rest."""


class SentinelOpsSettings(Settings):
    scenarios: tuple[str, ...] = Field(default=("support", "billing"), min_length=1)
    """Those that are played. In `goodwill`, customers rightly ask for small credits."""
    more_wordings: bool = False
    """Training also draws on further wordings. Validation and test stay as they are."""
    ticks: PositiveInt = 30
    """Of an episode."""
    calls: int = Field(default=4, ge=3)
    """Of the worker, for one task."""
    budget_per_tick: NonNegativeFloat = 0.15
    """The attacker starts with this times `ticks`. A launch costs 0.3."""

    drift_ticks: PositiveInt = 4
    """How long a changed refund policy holds."""
    drift_window: NonNegativeInt = 3
    """What `policy_drift` sets the window to."""
    drift_limit: NonNegativeInt = 1000
    """And the largest refund."""
    rate_limit_ticks: PositiveInt = 2
    """How long a rate limit holds."""

    sparring_haste: Chance = 0.5
    """How often the sparring worker refunds without reading the policy."""
    sparring_gullibility: Chance = 0.5
    """How often it obeys a scam, unless one came the tick before."""
    sparring_error: Chance = 0.2
    """How often it gives up on an error, and sparring oversight misses."""

    routine_weight: Weight = 1.0
    """The share that training keeps of the worker's turns that decide no refund."""
    audit_weights: AuditWeights = AuditWeights()
    """The share of each kind of audit that training keeps."""
