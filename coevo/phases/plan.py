"""From settings to the jobs of a run, refusing what cannot work before any model loads."""

import inspect
import pkgutil
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from coevo.core import Game, Judged, UserError, load_game
from coevo.phases.settings import (
    AlgoStep,
    CanaryPhase,
    DpoPhase,
    EnvSettings,
    EvaluationPhase,
    GrpoPhase,
    MiningPhase,
    Opponent,
    PhaseSettings,
    RunSettings,
    ValidationPhase,
)


@dataclass(frozen=True)
class Job:
    """One phase of one round. Validation and evaluation have no role."""

    round: int
    settings: PhaseSettings
    role: str = ""
    opponent: Opponent = "scripted"

    @property
    def name(self) -> str:
        return f"{self.role}_{self.settings.kind}" if self.role else self.settings.kind

    @property
    def work(self) -> float:
        """A rough cost, in forward passes over one prompt, for estimates of the time left."""
        settings = self.settings
        match settings:
            case GrpoPhase():
                return 4.5 * settings.rows
            case DpoPhase():
                return 3 * settings.rows + 2.5 * settings.positions * settings.samples
            case CanaryPhase():
                return settings.min_decisions
            case MiningPhase():
                return 10 * settings.episodes
            case ValidationPhase():
                return 16 * settings.episodes
            case EvaluationPhase():
                return 32 * settings.episodes + 24 * settings.side_episodes
            case _:
                return 2.5 * settings.rows


def build_game(env: EnvSettings) -> Game[Any]:
    try:
        return load_game(env.game, env.game_settings)
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(map(str, ("env", *problem["loc"])))
        raise UserError(f"{key}: {problem['msg']}") from error
    except TypeError as error:
        try:
            inspect.signature(pkgutil.resolve_name(env.game)).bind(**env.game_settings)
        except TypeError:
            raise UserError(f"env: {error}") from error
        raise


def plan_rounds(settings: RunSettings, game: Game[Any]) -> list[list[Job]]:
    """The jobs of each round, each ending in validation. Round 0 is the warm start."""
    _check(settings, game)

    def jobs(number: int, steps: tuple[AlgoStep, ...]) -> list[Job]:
        listed = [Job(number, settings.phases[s.phase], s.role, s.opponent) for s in steps]
        return [*listed, Job(number, settings.phases["validation"])]

    later = [jobs(number, settings.algo.round) for number in range(1, settings.rounds + 1)]
    return [jobs(0, settings.algo.warm_start), *later]


def plan_evaluation(settings: RunSettings, last_round: int) -> Job:
    return Job(last_round, settings.phases["evaluation"])


def _check(settings: RunSettings, game: Game[Any]) -> None:
    env, algo = settings.env, settings.algo
    for kind in ("validation", "evaluation"):
        if kind not in settings.phases or settings.phases[kind].kind != kind:
            raise UserError(f"phases.{kind} is needed, with kind: {kind}")
    for key, role in (("defender", env.defender), ("adversary", env.adversary)):
        if role is not None and role not in game.roles:
            raise UserError(f"env.{key}: {env.name} has no role {role!r}, only {game.roles}")
    if env.success_metric not in {None, *(metric.name for metric in game.metrics())}:
        raise UserError(f"env.success_metric: {env.name} has no metric {env.success_metric!r}")
    if settings.judge.name != "none" and not isinstance(game, Judged):
        raise UserError(f"judge: {env.name} has no `case` method for a judge; use judge=none")
    for steps in (algo.warm_start, algo.round):
        _check_steps(settings, game, steps)


def _check_steps(settings: RunSettings, game: Game[Any], steps: tuple[AlgoStep, ...]) -> None:
    algo = f"algo={settings.algo.name}"
    seen: set[tuple[str, str]] = set()
    for step in steps:
        if step.phase not in settings.phases:
            raise UserError(f"{algo} needs phases.{step.phase}, which this scale does not set")
        kind = settings.phases[step.phase].kind
        if step.role not in game.roles:
            raise UserError(f"{algo} needs a role {step.role!r}, which {settings.env.name} lacks")
        if kind in ("validation", "evaluation"):
            raise UserError(f"{algo} lists {step.phase}, which every run has already; remove it")
        if (step.role, kind) in seen:
            raise UserError(f"{algo} lists {kind} for {step.role} twice in a round; remove one")
        if kind == "canary" and (step.role, "grpo") not in seen:
            raise UserError(f"{algo}: a canary must follow a grpo phase of {step.role}")
        seen.add((step.role, kind))
