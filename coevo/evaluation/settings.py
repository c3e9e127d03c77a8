"""Which judge scores moves."""

from typing import Literal

from pydantic import Field, PositiveInt

from coevo.core import Settings
from coevo.play.endpoint import Endpoint


class _Blend(Settings):
    """The judge scores `share` of the positions, and there has `weight` of the training reward."""

    weight: float = Field(0.0, ge=0, le=1)
    share: float = Field(1.0, gt=0, le=1)


class JudgeSettings(_Blend):
    """`episodes` are what the classifier is fitted on."""

    name: Literal["classifier", "none"]
    episodes: PositiveInt = 1500


class LlmJudgeSettings(_Blend, Endpoint):
    name: Literal["llm"]


# A league draws its opponents alike, by how hard the learner finds them, or as a Nash mixture.
Weighting = Literal["uniform", "hard", "nash"]
