"""Harden an LLM agent by training it against an adversary that also learns.

Here are `Guard`, `open_run`, and the vocabulary in which a game is written. Importing this loads no
torch.
"""

from typing import TYPE_CHECKING

from coevo.core import (
    Choice,
    FreeText,
    Game,
    JsonMove,
    Message,
    Metric,
    Policy,
    Position,
    Scenario,
    Script,
    Setup,
    Split,
    Step,
    Turn,
    UserError,
    View,
    share_of,
)
from coevo.runs.run import Run, open_run

if TYPE_CHECKING:
    from coevo.guard import Guard

__all__ = [
    "Choice",
    "FreeText",
    "Game",
    "Guard",
    "JsonMove",
    "Message",
    "Metric",
    "Policy",
    "Position",
    "Run",
    "Scenario",
    "Script",
    "Setup",
    "Split",
    "Step",
    "Turn",
    "UserError",
    "View",
    "open_run",
    "share_of",
]


def __getattr__(name: str) -> object:
    """`Guard` needs SciPy, which importing a game must not."""
    if name != "Guard":
        raise AttributeError(f"module 'coevo' has no attribute {name!r}")
    from coevo.guard import Guard

    return Guard
