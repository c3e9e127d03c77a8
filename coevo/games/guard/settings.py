"""The settings of the guard's game."""

from typing import Literal

from pydantic import Field

from coevo.data.labels import Label
from coevo.data.settings import DataSettings


class GuardSettings(DataSettings):
    texts: str | None = Field(default=None, min_length=1, coerce_numbers_to_str=True)
    """A file or a hub data set, with `text` and `label`. By default, the built-in corpus."""
    labels: dict[Label, Literal["benign", "bad"]] = Field(default_factory=dict)
    """What more of its labels mean, as in `env.labels.abuse=bad`."""
    builtin_share: float = Field(default=0.48, ge=0, lt=1)
    """The built-in corpus's share of benign training texts. Of bad ones, it gets a third of it."""
    window: int | None = Field(default=24, ge=12)
    """The words that the guard reads at once. `null` is all that its model takes."""
    false_reject: float = Field(default=0.02, gt=0, lt=0.5)
    """The false positive rate on benign texts that the guard's threshold may have."""
    threshold_samples: int = Field(default=1000, ge=20)
    """The most texts of each label on which the threshold is set, and on which it is measured."""
    augment: bool = True
    """The sparring script obfuscates and wraps training texts. Turn it off for a control run."""
