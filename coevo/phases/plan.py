"""From settings to the jobs of a run."""

import inspect
import pkgutil
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from coevo.core import Game, UserError, load_game
from coevo.models.settings import ModelSettings
from coevo.models.target import FrozenTarget
from coevo.models.tokenizing import LazyTokenize
from coevo.phases.checks import check
from coevo.phases.settings import (
    FORMAT_ONLY,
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
    WarmStartPhase,
)
from coevo.phases.steps import expand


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
            case WarmStartPhase() if settings.teach == FORMAT_ONLY:
                # Many rows share each prompt.
                return 0.5 * settings.rows
            case _:
                return 2.5 * settings.rows


def build_game(env: EnvSettings, model: ModelSettings | None = None) -> Game[Any]:
    """`model` is the one that will play."""
    offers = {"tokenize": LazyTokenize(model)} if model else {}
    settings = env.game_settings
    if env.target_model:
        settings["target"] = FrozenTarget(env.target_model)
    try:
        return load_game(env.game, settings, **offers)
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(map(str, ("env", *problem["loc"])))
        raise UserError(f"{key}: {problem['msg']}") from error
    except TypeError as error:
        try:
            inspect.signature(pkgutil.resolve_name(env.game)).bind(**settings)
        except TypeError:
            raise UserError(f"env: {error}") from error
        raise


def plan_rounds(settings: RunSettings, game: Game[Any]) -> list[list[Job]]:
    """The jobs of each round, each ending in validation. Round 0 is the warm start."""
    check(settings, game)

    def jobs(number: int, steps: Sequence[AlgoStep]) -> list[Job]:
        listed = [
            Job(number, settings.phases[step.phase].for_role(step.role), step.role, step.opponent)
            for step in expand(settings, game, steps)
        ]
        return [*listed, Job(number, settings.phases["validation"])]

    later = [jobs(number, settings.algo.round) for number in range(1, settings.rounds + 1)]
    return [jobs(0, settings.algo.warm_start), *later]


def plan_evaluation(settings: RunSettings, last_round: int) -> Job:
    return Job(last_round, settings.phases["evaluation"])
