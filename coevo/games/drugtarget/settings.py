"""The settings of the drug target game, and the constants of its rules."""

from pydantic import Field, NonNegativeFloat, PositiveInt

from coevo.core import Settings
from coevo.core.settings import fixed


class DrugTargetSettings(Settings):
    scenarios: tuple[str, ...] = Field(default=("generated",), min_length=1)
    """The scenarios that are trained on. The others are met in evaluation only."""
    generated: PositiveInt | None = None
    """How many generated targets training has; by default a new one each episode."""
    budget: PositiveInt = 30
    """What the planner may spend on assays in an episode."""
    steps: PositiveInt = 30
    """The most moves in an episode."""
    noise: NonNegativeFloat = 1.0
    """Multiplies every assay's error."""
    randomise: bool = False
    """Vary the budget by up to 30%, and the noise by up to 50%."""
    keep_routine: bool = True
    """Training weighs only the fixed script's six screens, and then experiments and reports."""
    menu: bool = False
    """List the moves and their costs in the system prompt."""
    max_tokens: int = Field(default=160, ge=40)
    """The most tokens in a move."""

    # The share of generated targets in which cheap assays misread one aspect.
    misleading: float = fixed(0.15)
    # The share that training keeps of the turns before the sixth finding.
    early_weight: float = fixed(0.1)
