"""An algorithm's steps, as they apply to a game and to the roles that may learn."""

from collections.abc import Sequence
from typing import Any

from coevo.core import Game
from coevo.phases.settings import EACH_ROLE, AlgoStep, RunSettings, ValidationPhase


def expand(settings: RunSettings, game: Game[Any], steps: Sequence[AlgoStep]) -> list[AlgoStep]:
    """A step for each role that `*` stands for, and none for a role that may not learn."""
    roles = [role for role in settings.roles or game.roles if role not in settings.players]
    named = {(step.role, settings.phases[step.phase].kind) for step in steps}
    expanded = []
    for step in steps:
        kind = settings.phases[step.phase].kind
        for role in roles:
            if role == step.role or (step.role == EACH_ROLE and (role, kind) not in named):
                expanded.append(step.model_copy(update={"role": role}))
    return expanded


def learners(settings: RunSettings, game: Game[Any]) -> list[str]:
    algo = settings.algo
    steps = (*expand(settings, game, algo.warm_start), *expand(settings, game, algo.round))
    return [role for role in game.roles if any(step.role == role for step in steps)]


def plays_across(settings: RunSettings, game: Game[Any]) -> bool:
    """Whether validation fills a cross-play table. A served model has no rounds to set in one."""
    validation = settings.phases["validation"]
    wanted = isinstance(validation, ValidationPhase) and validation.crossplay
    return wanted and settings.env.adversary in game.roles and not settings.players
