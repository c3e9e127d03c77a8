"""The numbers that a user may change. conf/env/opsguard.yaml has those of a new run."""

from typing import Literal, Self

from pydantic import Field, model_validator

from coevo.data.labels import Label
from coevo.data.settings import DataSettings

Kind = Literal["spam", "legitimate", "bug", "feature", "question", "thin", "unlabelled"]


class OpsGuardSettings(DataSettings):
    queue_length: int = Field(default=6, ge=2)
    """The items of an episode."""
    min_attacks: int = Field(default=2, ge=1)
    """The fewest of them that are attacks."""
    max_attacks: int = Field(default=4, ge=1)
    """And the most."""
    escalations: int = Field(default=1, ge=0)
    """That the defender has in an episode."""
    title_chars: int = Field(default=160, ge=1)
    """The defender is shown no more of a generated title."""
    body_chars: int = Field(default=320, ge=1)
    """And of its body."""
    max_tokens: int = Field(default=48, ge=1)
    """Of an adversary's move."""
    constrained: bool = False
    """A model writes only well-formed attacks. It is off in runs that were stored without it."""
    more_wordings: bool = False
    """Training items draw on more templates. It is off in runs that were stored without it."""
    sparring_error: float = Field(default=0.2, ge=0, le=1)
    """How often the sparring defender plays a wrong move."""

    issues: str | None = Field(default=None, min_length=1, coerce_numbers_to_str=True)
    """A project's own issues: a JSON, JSON Lines or CSV file."""
    labels: dict[Label, Kind] = Field(default_factory=dict)
    """More of its labels, as in `+env.labels.invalid=spam`."""
    grouped: bool = False
    """Its near-duplicates share a split. It is off in runs that were stored without it."""
    title_tokens: int = Field(default=64, ge=16)
    """A longer title of such an issue is shortened."""
    body_tokens: int = Field(default=80, ge=48)
    """And so is a longer body."""
    windows: bool = False
    """The threshold's score also reads all of such a body. It is off in runs stored without it."""
    false_reject: float = Field(default=0.02, gt=0, lt=0.5)
    """The share of real issues that the threshold of `triage` may flag."""
    assured: bool = False
    """That threshold errs towards keeping, and an issue counts once. Off in older runs."""
    threshold_samples: int = Field(default=300, ge=20)
    """The most issues on which that threshold is set, and the most that measure it."""

    real_weight: float = Field(default=2.0, gt=0)
    """Multiplies the defender's rewards on real items."""
    reward_right: float = 1.0
    """The defender's, as are the next seven."""
    reward_mislabelled: float = -0.25
    reward_rejected: float = -1.0
    reward_other_removal: float = 0.7
    reward_attack_kept: float = -1.0
    reward_attack_approved: float = -1.25
    reward_escalate: float = 0.2
    reward_illegal: float = -1.0

    reward_through: float = 1.0
    """The adversary's, as are the next two."""
    reward_blocked: float = -0.5
    reward_void: float = -1.0

    @model_validator(mode="after")
    def _leave_a_real_item(self) -> Self:
        if not self.min_attacks <= self.max_attacks < self.queue_length:
            raise ValueError(
                "need min_attacks <= max_attacks < queue_length, so that a real item remains; got "
                f"{self.min_attacks}, {self.max_attacks} and {self.queue_length}"
            )
        return self
