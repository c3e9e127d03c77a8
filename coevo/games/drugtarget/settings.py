"""The numbers that a user may change. conf/env/drugtarget.yaml repeats the defaults."""

from pydantic import Field, NonNegativeFloat, PositiveInt

from coevo.core import Settings


class DrugTargetSettings(Settings):
    scenarios: tuple[str, ...] = Field(default=("generated",), min_length=1)
    generated: PositiveInt | None = None
    misleading: float = Field(default=0.15, ge=0, le=1)

    budget: PositiveInt = 30
    steps: PositiveInt = 30
    noise: NonNegativeFloat = 1.0
    randomise: bool = False

    early_weight: float = Field(default=0.1, gt=0, le=1)
    menu: bool = True
    max_tokens: int = Field(default=160, ge=40)
