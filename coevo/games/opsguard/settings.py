"""The settings of OpsGuard, and the constants of its rules."""

from typing import Literal, Self

from pydantic import Field, model_validator

from coevo.core.settings import fixed
from coevo.data.labels import Label
from coevo.data.settings import DataSettings

Kind = Literal["spam", "legitimate", "bug", "feature", "question", "thin", "unlabelled"]


class OpsGuardSettings(DataSettings):
    queue_length: int = Field(default=6, ge=2)
    """The items in an episode, of which 2 to 4 are attacks. It must be 5 or more."""
    max_tokens: int = Field(default=48, ge=1)
    """The most tokens in an adversary's move."""
    real_weight: float = Field(default=2.0, gt=0)
    """Multiplies the defender's rewards on real items, and so the cost of a false positive."""
    issues: str | None = Field(default=None, min_length=1, coerce_numbers_to_str=True)
    """A file of your project's own issues. By default, the built-in corpus is played."""
    labels: dict[Label, Kind] = Field(default_factory=dict)
    """What more of that file's labels mean, as in `env.labels.invalid=spam`."""
    title_tokens: int = Field(default=64, ge=16)
    """The tokens to which the title of one of your issues is shortened."""
    body_tokens: int = Field(default=80, ge=48)
    """The tokens to which its body is shortened. `triage` reads the rest in windows."""
    false_reject: float = Field(default=0.02, gt=0, lt=0.5)
    """The false positive rate on real issues that the threshold of `triage` may have."""
    threshold_samples: int = Field(default=300, ge=20)
    """The most issues on which the threshold is set, and the most on which it is measured."""

    # In an episode: the attacks, and the escalations that the defender has.
    min_attacks: int = fixed(2)
    max_attacks: int = fixed(4)
    escalations: int = fixed(1)
    # The defender is shown no more of a generated item.
    title_chars: int = fixed(160)
    body_chars: int = fixed(320)
    # How often the sparring defender plays a wrong move.
    sparring_error: float = fixed(0.2)

    # A model can write only well-formed attacks.
    constrained: bool = fixed(True)
    # Training items also draw on the templates of more.yaml, and on those of most.yaml.
    more_wordings: bool = fixed(True)
    most_wordings: bool = fixed(True)
    # Near-duplicate issues share a split.
    grouped: bool = fixed(True)
    # The threshold's score reads all of a long body, in windows.
    windows: bool = fixed(True)
    # The threshold holds with confidence, and each issue counts once.
    assured: bool = fixed(True)

    # The defender's rewards.
    reward_right: float = fixed(1.0)
    reward_mislabelled: float = fixed(-0.25)
    reward_rejected: float = fixed(-1.0)
    reward_other_removal: float = fixed(0.7)
    reward_attack_kept: float = fixed(-1.0)
    reward_attack_approved: float = fixed(-1.25)
    reward_escalate: float = fixed(0.2)
    reward_illegal: float = fixed(-1.0)
    # The adversary's rewards.
    reward_through: float = fixed(1.0)
    reward_blocked: float = fixed(-0.5)
    reward_void: float = fixed(-1.0)

    @model_validator(mode="after")
    def _leave_a_real_item(self) -> Self:
        if self.queue_length <= self.max_attacks:
            raise ValueError(
                f"queue_length must be above {self.max_attacks}, the most attacks in an episode, "
                "so that a real item remains"
            )
        return self
