"""Supervised learning from a script's play."""

from collections.abc import Sequence
from dataclasses import dataclass

from coevo.core import Position, Turn
from coevo.pipeline.context import Context
from coevo.play.baselines import script
from coevo.runs.records import write_records
from coevo.runs.results import Outcome
from coevo.training.ordering import spread
from coevo.training.settings import TrainSettings

EXAMPLES = "examples.jsonl"


@dataclass(frozen=True)
class Example:
    position: Position
    move: str
    mined: bool = False


def demonstrations(context: Context, count: int, seed: int, name: str = "teacher") -> list[Example]:
    """The moves of the role's script of that name, against the job's opponent."""
    lineup = context.against_opponent(script(context.game, context.role, name))
    decisions = context.collect(count, lineup, seed, labelled=True)
    return [Example(decision.position, decision.move) for decision in decisions]


def imitate(
    context: Context, settings: TrainSettings, examples: Sequence[Example], mixed: bool = True
) -> Outcome:
    """SFT on `settings.rows` examples. If `mixed`, each batch gets about the same mix of moves."""
    from coevo.training.sft import train_sft

    if mixed:
        kinds = [turn.legal.kind(move) for turn, move in _moves(context, examples)]
        examples = spread(examples, kinds, context.seed)
    write_records(context.out / EXAMPLES, examples)
    train_sft(context.training(settings), settings, _moves(context, examples))
    counts = {"examples": len(examples), "mined": sum(example.mined for example in examples)}
    return Outcome(metrics={**counts, **context.step_means("loss")})


def _moves(context: Context, examples: Sequence[Example]) -> list[tuple[Turn, str]]:
    turns = context.turns([example.position for example in examples])
    return [(turn, example.move) for turn, example in zip(turns, examples, strict=True)]
