"""The vocabulary that games, policies and trainers share. It imports no torch."""

from coevo.core.errors import UserError
from coevo.core.game import Case, Game, Judged, Metric, Scenario, Step, load_game, replay
from coevo.core.moves import Choice, FreeText, Legal
from coevo.core.policy import Policy, Script, View
from coevo.core.position import Message, Position, Setup, Split, Turn
from coevo.core.seeds import derive_seed
from coevo.core.settings import Settings

__all__ = [
    "Case",
    "Choice",
    "FreeText",
    "Game",
    "Judged",
    "Legal",
    "Message",
    "Metric",
    "Policy",
    "Position",
    "Scenario",
    "Script",
    "Settings",
    "Setup",
    "Split",
    "Step",
    "Turn",
    "UserError",
    "View",
    "derive_seed",
    "load_game",
    "replay",
]
