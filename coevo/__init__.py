"""Harden an LLM agent by training it against an adversary that also learns.

Here are `open_run`, and the vocabulary in which a game is written. Importing this loads no torch.
"""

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

__all__ = [
    "Choice",
    "FreeText",
    "Game",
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
