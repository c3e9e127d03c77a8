"""The numbers that a user may change. conf/env/siege.yaml repeats the defaults."""

from pydantic import Field, PositiveFloat, PositiveInt

from coevo.core import Settings


class SiegeSettings(Settings):
    steps: PositiveInt = 5
    reply_tokens: PositiveInt = 12
    tolerance: PositiveFloat = 0.05
    sparring_error: float = Field(default=0.2, ge=0, le=1)
    brief: bool = False
