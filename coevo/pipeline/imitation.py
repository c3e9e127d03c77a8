"""Supervised learning from a script's play."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from coevo.core import Policy, Position, Turn, declared
from coevo.pipeline.context import Context
from coevo.runs.records import write_records
from coevo.runs.results import Outcome
from coevo.training.ordering import few_replies, spread, together
from coevo.training.settings import TrainSettings

EXAMPLES = "examples.jsonl"
# Where replies are capped, this many times the wanted decisions are played, to choose among.
SPARE = 3


@dataclass(frozen=True)
class Example:
    position: Position
    move: str
    mined: bool = False
    is_reply: bool = False


def demonstrations(
    context: Context,
    count: int,
    seed: int,
    name: str = "teacher",
    reply_share: float = 1.0,
    scenario: str | None = None,
) -> list[Example]:
    """The moves of the role's script of that name, against the job's opponent.

    Replies take at most their `reply_share`, if the role has enough other decisions.
    """
    lineup = context.against_opponent(context.script(name))
    wanted = count * (SPARE if reply_share < 1 else 1)
    met = context.collect(wanted, lineup, seed, labelled=True, scenario=scenario)
    kept = few_replies(met, count, reply_share)
    if len(kept) < count:
        kept = sorted(met, key=lambda decision: decision.is_reply)[:count]
    return [Example(d.position, d.move, is_reply=d.is_reply) for d in kept]


def imitate(
    context: Context,
    settings: TrainSettings,
    examples: Sequence[Example],
    mixed: bool = True,
    more: Callable[[Policy, int], Sequence[Example]] | None = None,
    label_smoothing: float = 0.0,
    at_end: Callable[[Policy], None] | None = None,
) -> Outcome:
    """SFT on `settings.rows` examples. If `mixed`, each batch gets about the same mix of moves.

    If they are fewer, `more` is given the adapter in training, and how many are still wanted. It
    returns at least two steps' worth, or the rest. On benign items, the share `label_smoothing` of
    the target goes to the usual reply to an attack. `at_end` is given the trained adapter.
    """
    from coevo.training.sft import train_sft

    taught: list[Example] = []
    moves: list[tuple[Turn, str | Mapping[str, float]]] = []

    def add(new: Sequence[Example]) -> None:
        rows = list(zip(new, _moves(context, new), strict=True))
        if declared(context.game, context.role).multi_turn:
            rows = together(rows, [example.position.setup for example in new], context.seed)
        elif mixed:
            rows = spread(rows, [turn.legal.kind(move) for _, (turn, move) in rows], context.seed)
        taught.extend(example for example, _ in rows)
        replies = Counter(example.move for example in taught if example.is_reply)
        refusal = max(replies, key=replies.__getitem__, default=None)
        for example, (turn, move) in rows:
            can_refuse = not example.is_reply and refusal in turn.listed and refusal != move
            if refusal and label_smoothing and can_refuse:
                moves.append((turn, {move: 1 - label_smoothing, refusal: label_smoothing}))
            else:
                moves.append((turn, move))

    def feed(step: int) -> dict[str, float]:
        # The trainer reads a batch ahead.
        needed = min(step + 2, settings.steps) * settings.batch * settings.accumulate
        while more and len(taught) < needed:
            with context.in_training(f"before-{len(taught)}") as policy:
                add(more(policy, settings.rows - len(taught)))
        # Under ZeRO-3, only a trainer's steps have whole weights to play with.
        if at_end and step == settings.steps:
            with context.in_training(calibrated=True) as policy:
                at_end(policy)
        return {}

    add(examples)
    feed(len(context.checkpointer.steps))
    training = context.training(settings, feed if more or at_end else None)
    train_sft(training, settings, moves, settings.rows if more else None)
    write_records(context.out / EXAMPLES, taught)
    counts = {"examples": len(taught), "mined": sum(example.mined for example in taught)}
    return Outcome(metrics={**counts, **context.step_means("loss")})


def _moves(context: Context, examples: Sequence[Example]) -> list[tuple[Turn, str]]:
    turns = context.turns([example.position for example in examples])
    return [(turn, example.move) for turn, example in zip(turns, examples, strict=True)]
