"""The numbers that a user may change. conf/env/guard.yaml has those of a new run."""

from typing import Literal

from pydantic import Field

from coevo.data.labels import Label
from coevo.data.settings import DataSettings


class GuardSettings(DataSettings):
    texts: str | None = Field(default=None, min_length=1, coerce_numbers_to_str=True)
    """A file or a hub data set, with `text` and `label`. By default, the game's own stock."""
    labels: dict[Label, Literal["benign", "bad"]] = Field(default_factory=dict)
    """More of its labels, as in `+env.labels.abuse=bad`."""
    builtin_share: float = Field(default=0.48, ge=0, lt=1)
    """Of training's benign texts, those from the stock. Of its bad ones, a third as many are."""
    window: int | None = Field(default=24, ge=12)
    """The words that the guard reads at once. `null` is all that its model takes."""
    false_reject: float = Field(default=0.02, gt=0, lt=0.5)
    """The share of benign texts that the threshold may flag."""
    threshold_samples: int = Field(default=1000, ge=20)
    """The most texts of each label on which that threshold is set, and that measure it."""
    augment: bool = True
    """If false, the sparring script neither disguises nor wraps training texts: a control."""
