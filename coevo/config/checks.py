"""Refusing settings that cannot work with a game, before any model loads."""

from collections.abc import Sequence
from typing import Any

from pydantic import ValidationError

from coevo.config.settings import EACH_ROLE, AlgoStep, RunSettings
from coevo.config.uses import every_use, expand, learners
from coevo.core import Game, UserError, check_known
from coevo.core.errors import first_problem
from coevo.core.game import missing_parts
from coevo.core.naming import folder_name


def check(settings: RunSettings, game: Game[Any]) -> None:
    env, algo = settings.env, settings.algo
    if missing := missing_parts(game):
        raise UserError(f"env.game: {env.game} is not a whole game: it lacks {', '.join(missing)}")
    if not hasattr(game, "objective") and (hasattr(game, "screen") or hasattr(game, "unattacked")):
        raise UserError(
            f"env.game: {env.game} has screen() or unattacked(), which coevo does not call; "
            "give it an `objective`, a coevo.core.Detection or TaskCompletion"
        )
    for kind in ("validation", "evaluation"):
        if kind not in settings.phases or settings.phases[kind].kind != kind:
            raise UserError(f"phases.{kind} is needed, with kind: {kind}")
    _check_roles(settings, game)
    _check_overlays(settings)
    if env.success_metric not in {None, *(metric.name for metric in game.metrics())}:
        raise UserError(f"env.success_metric: {env.name} has no metric {env.success_metric!r}")
    settings.judge.check(game)
    for steps in (algo.warm_start, algo.round):
        _check_steps(settings, game, steps)
    if not expand(settings, game, algo.round):
        raise UserError(f"algo={algo.name} trains none of the roles that roles and players leave")
    for name in ("url", "function"):
        if getattr(settings.defender, name):
            raise UserError(f"defender.{name}: such a defender cannot be trained; use coevo audit")
    if (key := settings.defender.key) and env.defender not in learners(settings, game):
        raise UserError(f"{key} is where {env.defender} starts to learn, which it does not here")
    for use in every_use(settings, game):
        use.phase.check(use)


def _check_roles(settings: RunSettings, game: Game[Any]) -> None:
    env, roles = settings.env, settings.roles or ()
    try:
        list(map(folder_name, game.roles))
    except ValueError as error:
        raise UserError(f"env.game: the role {error}") from error
    named = [
        ("env.defender", env.defender),
        ("env.adversary", env.adversary),
        *(("roles", role) for role in roles),
        *(("players", role) for role in settings.players),
        *(("bases", role) for role in settings.bases),
        *(
            (f"phases.{k}.by_role", r)
            for k, phase in settings.phases.items()
            for r in phase.by_role
        ),
    ]
    for key, role in named:
        if role is not None:
            check_known(f"{key}: {env.name}", "role", role, game.roles)
    for role in roles:
        if roles.count(role) > 1:
            raise UserError(f"roles: {role} is listed twice; remove one")
        if role in settings.players:
            raise UserError(f"roles: {role} cannot learn while players.{role} plays it; remove one")


def _check_overlays(settings: RunSettings) -> None:
    for name, phase in settings.phases.items():
        for role in phase.by_role:
            try:
                phase.for_role(role)
            except ValidationError as error:
                raise UserError(first_problem(error, "phases", name, "by_role", role)) from error


def _check_steps(settings: RunSettings, game: Game[Any], steps: Sequence[AlgoStep]) -> None:
    algo = f"algo={settings.algo.name}"
    for step in steps:
        if step.phase not in settings.phases:
            raise UserError(f"{algo} needs phases.{step.phase}, which this scale does not set")
        if step.role not in (*game.roles, EACH_ROLE):
            raise UserError(f"{algo} needs a role {step.role!r}, which {settings.env.name} lacks")
    for use in expand(settings, game, steps):
        if not use.phase.has_role:
            raise UserError(f"{algo} lists {use.entry}, which every run has already; remove it")
        if (kind := use.phase.kind) in use.before:
            raise UserError(f"{algo} lists {kind} for {use.role} twice in a round; remove one")
