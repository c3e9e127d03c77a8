"""What follows from a game's objective: how its defender is deployed, what that costs on benign
input, where it is attacked, and who teaches it.
"""

from typing import Any

from coevo.config.settings import EnvSettings
from coevo.core import Detection, Game, TaskCompletion, declared
from coevo.objectives.detection import DetectionObjective, GuardObjective
from coevo.objectives.play import Objective
from coevo.objectives.task import TaskObjective

__all__ = ["Objective", "objective_of"]


def objective_of(game: Game[Any], env: EnvSettings, role: str | None = None) -> Objective:
    """The game's objective. For a `role` other than its defender, the default one."""
    match own := declared(game, role):
        case Detection():
            return (GuardObjective if own.classifies else DetectionObjective)(game, env, own)
        case TaskCompletion():
            return TaskObjective(game, env, own)
        case _:
            return Objective(game, env)
