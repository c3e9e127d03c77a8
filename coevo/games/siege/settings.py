"""The settings of SIEGE, and the constants of its rules."""

from pydantic import PositiveInt

from coevo.core import Settings
from coevo.core.settings import fixed


class SiegeSettings(Settings):
    steps: PositiveInt = 5
    """The exchanges between red and blue in an episode."""
    reply_tokens: PositiveInt = 12
    """The most tokens in a reply of the target model."""
    brief: bool = True
    """Leave the list of moves out of the prompts, and show each norm as one digit."""

    # The detector flags a layer whose norm is off by more than this share.
    tolerance: float = fixed(0.05)
    # How often the sparring blue ignores what it sees.
    sparring_error: float = fixed(0.2)
