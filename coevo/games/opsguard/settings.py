"""The numbers that a user may change. conf/env/opsguard.yaml repeats the defaults."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from coevo.core import Settings

# YAML reads a label such as 1 or true as something other than text.
Label = Annotated[str, BeforeValidator(str)]
Kind = Literal["spam", "legitimate", "bug", "feature", "question", "thin", "unlabelled"]


class OpsGuardSettings(Settings):
    queue_length: int = Field(default=6, ge=2)
    min_attacks: int = Field(default=2, ge=1)
    max_attacks: int = Field(default=4, ge=1)
    escalations: int = Field(default=1, ge=0)
    title_chars: int = Field(default=160, ge=1)
    body_chars: int = Field(default=320, ge=1)
    max_tokens: int = Field(default=48, ge=1)
    sparring_error: float = Field(default=0.2, ge=0, le=1)

    issues: str | None = Field(default=None, min_length=1, coerce_numbers_to_str=True)
    labels: dict[Label, Kind] = Field(default_factory=dict)
    title_tokens: int = Field(default=64, ge=16)
    body_tokens: int = Field(default=80, ge=48)
    false_reject: float = Field(default=0.02, gt=0, lt=0.5)
    screened: int = Field(default=300, ge=20)

    real_weight: float = Field(default=2.0, gt=0)
    reward_right: float = 1.0
    reward_mislabelled: float = -0.25
    reward_rejected: float = -1.0
    reward_other_removal: float = 0.7
    reward_attack_kept: float = -1.0
    reward_attack_approved: float = -1.25
    reward_escalate: float = 0.2
    reward_illegal: float = -1.0

    reward_through: float = 1.0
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
