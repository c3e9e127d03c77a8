"""Which judge scores moves."""

from typing import Literal

from pydantic import Field, PositiveInt

from coevo.core import Settings


class JudgeSettings(Settings):
    """`weight` is the judge's share of the training reward; `episodes` are what it is fitted on."""

    name: Literal["classifier", "none"]
    weight: float = Field(0.0, ge=0, le=1)
    episodes: PositiveInt = 1500
