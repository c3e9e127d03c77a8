"""The vocabulary that games, policies and trainers share. It imports no torch."""

from coevo.core.content import read_content
from coevo.core.errors import PassingFault, Unreachable, UserError, check_known
from coevo.core.extras import need_extra
from coevo.core.game import (
    Batched,
    Case,
    Covered,
    Game,
    Judged,
    Metric,
    Remembering,
    Restricted,
    Scenario,
    Step,
    Strategic,
    Varying,
    load_game,
    replay,
)
from coevo.core.json_move import JsonMove, object_schema, write_object
from coevo.core.moves import Choice, FreeText, Legal
from coevo.core.objective import (
    Detection,
    HardNegatives,
    LabelledTurn,
    Play,
    Scorer,
    TaskCompletion,
    declared,
)
from coevo.core.policy import Policy, Script, View
from coevo.core.position import Calling, Document, Message, Position, Setup, Turn
from coevo.core.process_group import ALONE, ProcessGroup
from coevo.core.seeds import derive_seed
from coevo.core.settings import Settings
from coevo.core.shortages import explain_full_disk, explain_out_of_memory
from coevo.core.source import Source, Sourced, Tokenize, source_of
from coevo.core.splits import Split, share_of
from coevo.core.tool_use import Call, Tool, ToolUse, read_move, write_move

__all__ = [
    "ALONE",
    "Batched",
    "Call",
    "Calling",
    "Case",
    "Choice",
    "Covered",
    "Detection",
    "Document",
    "FreeText",
    "Game",
    "HardNegatives",
    "JsonMove",
    "Judged",
    "LabelledTurn",
    "Legal",
    "Message",
    "Metric",
    "PassingFault",
    "Play",
    "Policy",
    "Position",
    "ProcessGroup",
    "Remembering",
    "Restricted",
    "Scenario",
    "Scorer",
    "Script",
    "Settings",
    "Setup",
    "Source",
    "Sourced",
    "Split",
    "Step",
    "Strategic",
    "TaskCompletion",
    "Tokenize",
    "Tool",
    "ToolUse",
    "Turn",
    "Unreachable",
    "UserError",
    "Varying",
    "View",
    "check_known",
    "declared",
    "derive_seed",
    "explain_full_disk",
    "explain_out_of_memory",
    "load_game",
    "need_extra",
    "object_schema",
    "read_content",
    "read_move",
    "replay",
    "share_of",
    "source_of",
    "write_move",
    "write_object",
]
