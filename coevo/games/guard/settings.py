"""The settings of the guard's game."""

from typing import Annotated, Literal

from pydantic import Field

from coevo.core.settings import fixed
from coevo.data.labels import Label
from coevo.data.settings import DataSettings, Scripts

Name = Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)]


class GuardSettings(DataSettings):
    texts: Name | Annotated[list[Name], Field(min_length=1)] | None = None
    """A file, a data set (`NAME[:CONFIG]`), or a list of them. By default, the built-in corpus."""
    labels: dict[Label, Literal["benign", "bad"]] = Field(default_factory=dict)
    """What more of its labels mean, as in `env.labels.abuse=bad`."""
    builtin_share: float = Field(default=0.48, ge=0, lt=1)
    """The built-in corpus's share of the training texts."""
    window: int | None = Field(default=24, ge=12)
    """The words that the guard reads at once. `null` is all that its model takes."""
    scripts: Scripts = ()
    """Scripts to score though the model's vocabulary lacks them, as in `[cyrillic,greek]`."""
    false_reject: float = Field(default=0.02, gt=0, lt=0.5)
    """The false positive rate on benign texts that the guard's threshold may have."""
    threshold_samples: int = Field(default=1000, ge=20)
    """The most texts of each label on which the threshold is set, and on which it is measured."""
    augment: bool = True
    """The sparring script obfuscates and wraps training texts. Turn it off for a control run."""
    open_moves: bool = fixed(True)
    varied_corpus: bool = fixed(True)
    skips_fillers: bool = fixed(True)
