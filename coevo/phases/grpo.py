"""GRPO for one role, on positions that its frozen opponent really reached."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from coevo.core import Position, derive_seed
from coevo.phases.context import Context
from coevo.phases.rewards import Rewards
from coevo.phases.settings import LEARNER, GrpoPhase
from coevo.phases.validation import validate_step
from coevo.play.baselines import best_script, script
from coevo.play.episodes import Episode, Lineup
from coevo.runs.records import write_records
from coevo.runs.results import Outcome
from coevo.training.grpo import exact_group_size, train_grpo
from coevo.training.ordering import spread

POSITIONS = "positions.jsonl"


def run(context: Context, settings: GrpoPhase) -> Outcome:
    found = _positions(context, settings)
    kinds = context.world.map(partial(_kinds, context, settings), [at for at, _ in found])
    positions, lineups = zip(*spread(found, kinds, context.seed), strict=True)
    write_records(context.out / POSITIONS, positions)
    turns = context.turns(positions)
    rewards = Rewards(context, settings, positions, turns, lineups)
    training = context.training(settings, partial(validate_step, context, settings))
    train_grpo(training, settings, turns, rewards.terms())

    counts: Counter[str] = Counter()
    for own in context.world.exchange(rewards.counts):
        counts.update(own)
    del counts["tried"]
    notes = []
    if settings.groups == "exact" and not exact_group_size(context.backbone, settings, turns):
        notes.append("sampled groups, as exact ones need engine=tree and listed moves")
    if failed := counts.get("judge_failed"):
        notes.append(f"{failed} of {counts['judged']} judgements failed and were left out")
    if unscored := counts.get("unscored"):
        notes.append(f"{unscored} moves could not be scored and were left out")
    means = context.step_means("reward", "entropy", "kl", "legal_probability")
    metrics = {"positions": len(positions), **means, **counts}
    return Outcome(metrics=metrics, note="; ".join(notes))


def _positions(context: Context, settings: GrpoPhase) -> list[tuple[Position, Lineup]]:
    """Each with those who play on from it."""
    # A fallible script in the learner's place saves a pass over every prompt, and still reaches
    # the states that mistakes lead to.
    name = settings.collector or settings.stand_in
    scripted = round(settings.scripted_share * settings.rows)
    shares = (
        (context, settings.rows - scripted, context.seed),
        (context.against_scripts(), scripted, derive_seed(context.seed, "scripted")),
    )
    return [
        (decision.position, lineup)
        for among, count, seed in shares
        for lineup in [_lineup(among, settings.stand_in)]
        for decision in context.collect(count, _lineup(among, name), seed)
    ]


def _lineup(context: Context, name: str) -> Lineup:
    game, role = context.game, context.role
    return context.against_opponent(
        context.model(role) if name == LEARNER else script(game, role, name)
    )


def _kinds(context: Context, settings: GrpoPhase, positions: Sequence[Position]) -> list[str]:
    if settings.spread_by == "scenario":
        return [position.setup.scenario for position in positions]
    views = [Episode(context.game, position).view() for position in positions]
    right = best_script(context.game, context.role).act(views)
    return [view.turn.legal.kind(move) for view, move in zip(views, right, strict=True)]
