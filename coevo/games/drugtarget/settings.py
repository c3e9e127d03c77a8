"""The numbers that a user may change. conf/env/drugtarget.yaml repeats the defaults."""

from pydantic import Field, NonNegativeFloat, PositiveInt

from coevo.core import Settings


class DrugTargetSettings(Settings):
    scenarios: tuple[str, ...] = Field(default=("generated",), min_length=1)
    """Those trained on. The others are met in evaluation only."""
    generated: PositiveInt | None = None
    """How many generated targets training has; by default a new one each episode."""
    misleading: float = Field(default=0.15, ge=0, le=1)
    """The share of them in which cheap assays misread one aspect."""

    budget: PositiveInt = 30
    """What an episode may spend."""
    steps: PositiveInt = 30
    """The most moves of an episode."""
    noise: NonNegativeFloat = 1.0
    """Multiplies every assay's error."""
    randomise: bool = False
    """Vary the budget by up to 30%, and the noise by up to 50%."""

    early_weight: float = Field(default=0.1, gt=0, le=1)
    """The share that training keeps of the turns before the sixth finding."""
    keep_routine: bool = False
    """Training weighs only the fixed script's six screens, and then experiments and reports."""
    menu: bool = True
    """List the moves and their costs in the system prompt."""
    max_tokens: int = Field(default=160, ge=40)
    """Of a move."""
