"""The two supervised phases: the warm start, and the replay of mined failures."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from coevo.core import Position, Turn, derive_seed
from coevo.phases.context import Context
from coevo.phases.mining import FAILURES, Failure
from coevo.phases.settings import FORMAT_ONLY, ReplayPhase, WarmStartPhase
from coevo.play.baselines import script
from coevo.runs.records import read_records, write_records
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
    if settings.teach == FORMAT_ONLY:
        return _learn(context, settings, _every_move(context, settings.rows))
    examples = _play(context, settings.rows, context.seed, settings.teach)
    return _learn(context, settings, _spread(context, examples))


def replay(context: Context, settings: ReplayPhase) -> Outcome:
    """Failures of all rounds, among fresh correct play that keeps them from skewing the policy."""
    failures = _failures(context, settings.newest_first)
    count = round(settings.mined_share * settings.rows) if failures else 0
    repeated = (failures[i % len(failures)] for i in range(count))
    mined = [Example(failure.position, failure.right_move, mined=True) for failure in repeated]
    scripted = round(settings.scripted_share * (settings.rows - count))
    fresh = _play(context, settings.rows - count - scripted, context.seed)
    fresh += _play(context.against_scripts(), scripted, derive_seed(context.seed, "scripted"))
    return _learn(context, settings, _spread(context, mined + fresh))


def _failures(context: Context, newest_first: bool) -> list[Failure]:
    """Shuffled, but for the newest if they come first: those stay worst first."""
    mined = [read_records(path, Failure) for path in context.files(FAILURES)]
    first = mined.pop() if newest_first and mined else []
    rest = [failure for failures in mined for failure in failures]
    Random(context.seed).shuffle(rest)
    return first + rest


def _play(context: Context, count: int, seed: int, name: str = "teacher") -> list[Example]:
    lineup = context.against_opponent(script(context.game, context.role, name))
    decisions = context.collect(count, lineup, seed, labelled=True)
    return [Example(decision.position, decision.move) for decision in decisions]


def _every_move(context: Context, count: int) -> list[Example]:
    """At positions that random play reaches. Side by side, a position's moves share its prompt."""
    examples: list[Example] = []
    while len(examples) < count:
        for played in _play(context, 16, derive_seed(context.seed, len(examples)), "random"):
            moves = context.turn(played.position).listed or (played.move,)
            examples += [Example(played.position, move) for move in moves]
    return examples[:count]


def _spread(context: Context, examples: Sequence[Example]) -> list[Example]:
    kinds = [turn.legal.kind(move) for turn, move in _moves(context, examples)]
    return spread(examples, kinds, context.seed)


def _moves(context: Context, examples: Sequence[Example]) -> list[tuple[Turn, str]]:
    turns = context.turns([example.position for example in examples])
    return [(turn, example.move) for turn, example in zip(turns, examples, strict=True)]


def _learn(context: Context, settings: TrainSettings, examples: Sequence[Example]) -> Outcome:
    write_records(context.out / EXAMPLES, examples)
    train_sft(context.training(settings), settings, _moves(context, examples))
    counts = {"examples": len(examples), "mined": sum(example.mined for example in examples)}
    return Outcome(metrics={**counts, **context.step_means("loss")})
