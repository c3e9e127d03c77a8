"""From settings to the jobs of a run."""

import hashlib
import inspect
import pkgutil
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from coevo.core import FreeText, Game, UserError, load_game, source_of
from coevo.evaluation.rows import BEST_RESPONSE
from coevo.models.settings import ModelSettings
from coevo.models.target import FrozenTarget
from coevo.models.tokenizing import LazyTokenize
from coevo.phases.checks import check, first_turn
from coevo.phases.settings import (
    FORMAT_ONLY,
    AlgoStep,
    BestResponsePhase,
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
from coevo.phases.steps import expand, learners


@dataclass(frozen=True)
class Job:
    """One phase of one round. Validation and evaluation have no role.

    `label`, if set, is its name, for a job that no algorithm lists.
    """

    round: int
    settings: PhaseSettings
    role: str = ""
    opponent: Opponent = "scripted"
    label: str = ""

    @property
    def name(self) -> str:
        kind = self.settings.kind
        return self.label or (f"{self.role}_{kind}" if self.role else kind)

    @property
    def work(self) -> float:
        """A rough cost, in forward passes over one prompt, for estimates of the time left."""
        settings = self.settings
        match settings:
            case GrpoPhase():
                return 4.5 * settings.rows
            case DpoPhase():
                return 3 * settings.rows + settings.positions * (
                    1.5 * settings.samples + settings.tries
                )
            case CanaryPhase():
                return settings.min_decisions
            case MiningPhase():
                return 10 * settings.episodes
            case ValidationPhase():
                return 16 * settings.episodes
            case EvaluationPhase():
                return 32 * settings.episodes + 24 * settings.side_episodes
            case BestResponsePhase():
                return 16 * settings.episodes + 12 * settings.side_episodes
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


def plan_best_response(settings: RunSettings, game: Game[Any], last_round: int) -> list[Job]:
    """A warm start of its own, as the defender may have trained against the run's."""
    env, response = settings.env, settings.response
    if not env.adversary or env.adversary in settings.players:
        raise UserError(f"best_response: {env.name} has no adversary here that a model could learn")
    if env.defender not in learners(settings, game):
        raise UserError(f"best_response: this run does not train the {env.defender}")
    role, turn = env.adversary, first_turn(game, env.adversary)
    learning = "dpo" if turn and isinstance(turn.legal, FreeText) else "grpo"
    for key in ("warm_adversary", learning):
        if key not in settings.phases:
            raise UserError(f"best_response needs phases.{key}, which this scale does not set")
    warm, learn = (settings.phases[key].for_role(role) for key in ("warm_adversary", learning))
    if isinstance(learn, DpoPhase):
        # Exploring is part of the method under test, so it must not move the measure.
        learn = learn.model_copy(update={"teacher_samples": 0})
    budget = settings.phases["evaluation"].for_role(env.defender)
    assert isinstance(budget, EvaluationPhase)
    measure = BestResponsePhase(
        kind="best_response",
        attacks=response.attacks,
        episodes=budget.episodes_against_model,
        side_episodes=budget.side_episodes,
        split=budget.split,
    )
    # Another budget is another measurement, which must not be taken for a committed one.
    name = f"{BEST_RESPONSE}_{_digest(response.rounds, measure)[:8]}"
    return [
        Job(0, warm, role, "scripted", f"{BEST_RESPONSE}_warm_start"),
        *(
            Job(last_round, learn, role, "trained", f"{BEST_RESPONSE}_{learning}_{number}")
            for number in range(1, response.rounds + 1)
        ),
        Job(last_round, measure, label=name),
    ]


def warm_start_name(settings: RunSettings, game: Game[Any], job: Job, revision: str | None) -> str:
    """The same for two runs whose job would train the same adapter; empty if it is not shared."""
    if job.round or job.settings.kind != "warm_start" or job.opponent != "scripted":
        return ""
    deciding = {"seed", "engine", "players", "env", "model", "lora", "opponent_pool"}
    parts = (settings.model_dump_json(include=deciding), source_of(game), revision, job)
    return f"{job.name}-{_digest(*parts)[:16]}"


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()
