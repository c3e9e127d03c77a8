"""The numbers that a user may change. conf/env/siege.yaml repeats the defaults."""

from pydantic import Field, PositiveFloat, PositiveInt

from coevo.core import Settings


class SiegeSettings(Settings):
    steps: PositiveInt = 5
    """Of an episode."""
    reply_tokens: PositiveInt = 12
    """Of the target's replies."""
    tolerance: PositiveFloat = 0.05
    """The detector flags a layer whose norm is off by more than this share."""
    sparring_error: float = Field(default=0.2, ge=0, le=1)
    """How often the sparring blue ignores what it sees."""
    brief: bool = False
    """Drop the list of moves from the prompts, and show each norm as one digit."""
