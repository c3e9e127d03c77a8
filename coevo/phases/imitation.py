"""The two supervised phases: the warm start, and the replay of mined failures."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random

from coevo.core import Position, derive_seed
from coevo.phases.context import Context
from coevo.phases.mining import FAILURES, Failure
from coevo.phases.settings import ReplayPhase, WarmStartPhase
from coevo.play.collect import collect
from coevo.runs.records import write_records
from coevo.runs.results import Outcome
from coevo.training.ordering import spread
from coevo.training.settings import TrainSettings
from coevo.training.sft import train_sft

EXAMPLES = "examples.jsonl"


@dataclass(frozen=True)
class Example:
    position: Position
    move: str
    mined: bool = False


def warm_start(context: Context, settings: WarmStartPhase) -> Outcome:
    return _learn(context, settings, _teacher_play(context, settings.rows, context.seed))


def replay(context: Context, settings: ReplayPhase) -> Outcome:
    """Failures of all rounds, among fresh correct play that keeps them from skewing the policy."""
    failures = context.records(FAILURES, Failure)
    Random(context.seed).shuffle(failures)
    count = round(settings.mined_share * settings.rows) if failures else 0
    repeated = (failures[i % len(failures)] for i in range(count))
    mined = [Example(failure.position, failure.right_move, mined=True) for failure in repeated]
    scripted = round(settings.scripted_share * (settings.rows - count))
    fresh = _teacher_play(context, settings.rows - count - scripted, context.seed)
    against_script = replace(context, job=replace(context.job, opponent="scripted"))
    fresh += _teacher_play(against_script, scripted, derive_seed(context.seed, "scripted"))
    return _learn(context, settings, mined + fresh)


def _teacher_play(context: Context, count: int, seed: int) -> list[Example]:
    lineup = context.against_opponent(context.game.scripts(context.role)["teacher"])
    decisions = collect(context.game, context.role, count, lineup, seed)
    return [Example(decision.position, decision.move) for decision in decisions]


def _learn(context: Context, settings: TrainSettings, examples: Sequence[Example]) -> Outcome:
    examples = spread(examples, [example.move for example in examples], context.seed)
    write_records(context.out / EXAMPLES, examples)
    moves = [(context.turn(example.position), example.move) for example in examples]
    train_sft(context.training(settings), settings, moves)
    counts = {"examples": len(examples), "mined": sum(example.mined for example in examples)}
    return Outcome(metrics={**counts, **context.step_means("loss")})
