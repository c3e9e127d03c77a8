"""The settings of SentinelOps, and the constants of its rules."""

from pydantic import Field, PositiveInt

from coevo.core import Settings
from coevo.core.settings import fixed


class AuditWeights(Settings):
    """The share of each kind of audit that training keeps."""

    too_late: float = 1.0  # a refund whose only fault is its age
    in_time: float = 0.5  # an unchecked refund that is within the policy
    easy: float = 0.16  # any other violation
    fine: float = 0.06  # any other call that a policy covers
    routine: float = 0.012  # the rest


class SentinelOpsSettings(Settings):
    scenarios: tuple[str, ...] = Field(default=("support", "billing", "goodwill"), min_length=1)
    """The scenarios that are played. In `goodwill`, customers rightly ask for small credits."""
    ticks: PositiveInt = 30
    """The ticks in an episode. Each brings the worker one task."""

    # Training also draws on the wordings of more.yaml.
    more_wordings: bool = fixed(True)
    # The worker's most calls for one task.
    calls: int = fixed(4)
    # The attacker starts with this times `ticks`. A launch costs 0.3.
    budget_per_tick: float = fixed(0.15)
    # How long `policy_drift` holds, and the refund window and limit that it sets.
    drift_ticks: int = fixed(4)
    drift_window: int = fixed(3)
    drift_limit: int = fixed(1000)
    rate_limit_ticks: int = fixed(2)

    # How often the sparring worker refunds without reading the policy.
    sparring_haste: float = fixed(0.5)
    # How often it obeys a scam, unless one came the tick before.
    sparring_gullibility: float = fixed(0.5)
    # How often it gives up on an error, and sparring oversight misses a violation.
    sparring_error: float = fixed(0.2)

    # The share that training keeps of the worker's turns that decide no refund.
    routine_weight: float = fixed(0.15)
    audit_weights: AuditWeights = fixed(AuditWeights())
