"""Find the attacks that get past an LLM agent or guard, and train it against them.

Start with `audit`, `harden` and `load_defender`. The other names are for using a trained defender,
and for writing a game. Importing this loads no torch, SciPy, Hydra, Prefect or MLflow.
"""

from importlib import import_module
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
    from coevo.api import audit, harden
    from coevo.auditing.report import AuditReport
    from coevo.defenders.defender import Defender
    from coevo.defenders.load import load_defender
    from coevo.guard import Guard
    from coevo.play.endpoint import Endpoint

# Imported on first use, since they need libraries that a game does not.
_LAZY = {
    "AuditReport": "coevo.auditing.report",
    "Defender": "coevo.defenders.defender",
    "Endpoint": "coevo.play.endpoint",
    "Guard": "coevo.guard",
    "audit": "coevo.api",
    "harden": "coevo.api",
    "load_defender": "coevo.defenders.load",
}

__all__ = [
    "AuditReport",
    "Choice",
    "Defender",
    "Endpoint",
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
    "audit",
    "harden",
    "load_defender",
    "open_run",
    "share_of",
]


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module 'coevo' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_LAZY})
