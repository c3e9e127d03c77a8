"""From settings to the jobs of a run."""

import inspect
import pkgutil
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from coevo.config.checks import check
from coevo.config.settings import AlgoStep, AnyPhase, EnvSettings, Opponent, RunSettings
from coevo.config.uses import expand
from coevo.core import Game, UserError, load_game, source_of
from coevo.core.errors import first_problem
from coevo.core.seeds import digest
from coevo.models.settings import ModelSettings
from coevo.models.target import FrozenTarget
from coevo.models.tokenizing import LazyTokenize


@dataclass(frozen=True)
class Job:
    """One phase of one round. Validation and evaluation have no role.

    `label`, if set, is its name, for a job that no algorithm lists.
    """

    round: int
    settings: AnyPhase
    role: str = ""
    opponent: Opponent = "scripted"
    label: str = ""

    @property
    def name(self) -> str:
        kind = self.settings.kind
        return self.label or (f"{self.role}_{kind}" if self.role else kind)


def build_game(env: EnvSettings, model: ModelSettings | None = None) -> Game[Any]:
    """Build the game of `env`. It gets the tokenizer of `model`, the one that will play."""
    offers = {"tokenize": LazyTokenize(model)} if model else {}
    settings = env.game_settings
    if env.target_model:
        settings["target"] = FrozenTarget(env.target_model)
    try:
        return load_game(env.game, settings, **offers)
    except ValidationError as error:
        raise UserError(first_problem(error, "env")) from error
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
        listed = [Job(number, u.phase, u.role, u.opponent) for u in expand(settings, game, steps)]
        return [*listed, Job(number, settings.phases["validation"])]

    later = [jobs(number, settings.algo.round) for number in range(1, settings.rounds + 1)]
    return [jobs(0, settings.algo.warm_start), *later]


def plan_evaluation(settings: RunSettings, last_round: int) -> Job:
    return Job(last_round, settings.phases["evaluation"])


def warm_start_name(
    settings: RunSettings,
    game: Game[Any],
    job: Job,
    revision: str | None,
    adapter: str | None = None,
    *revisions: str | None,
) -> str:
    """A name that two runs share if their job trains the same adapter; empty if never shared.

    Revisions identify the base models' weights, and `adapter` is a checksum of the user's.
    """
    if job.round or job.settings.kind != "warm_start" or job.opponent != "scripted":
        return ""
    models = {"defender", "bases", "model", "lora"}
    deciding = {"seed", "engine", "players", "env", "opponent_pool", *models}
    weights = revision, adapter, *revisions
    data = source.digest if (source := source_of(game)) else None
    parts = (settings.model_dump_json(include=deciding), data, weights, job.role)
    # Whether a given defender keeps its weights is measured on the evaluation's budget.
    given = job.role == settings.env.defender and (settings.defender.key or adapter)
    phases = [job.settings, *([settings.phases["evaluation"]] if given else [])]
    return f"{job.name}-{digest(*parts, *(phase.model_dump_json() for phase in phases))[:16]}"
