"""GRPO for one role, on positions that its frozen opponent really reached."""

from collections.abc import Sequence

from coevo.core import Position
from coevo.phases.context import Context
from coevo.phases.rewards import Rewards
from coevo.phases.settings import LEARNER, GrpoPhase
from coevo.play.baselines import script
from coevo.play.collect import collect
from coevo.play.episodes import Episode
from coevo.runs.records import write_records
from coevo.runs.results import Outcome
from coevo.training.grpo import exact_group_size, train_grpo
from coevo.training.ordering import spread

POSITIONS = "positions.jsonl"


def run(context: Context, settings: GrpoPhase) -> Outcome:
    game, role, name = context.game, context.role, settings.stand_in
    # A fallible script in the learner's place saves a pass over every prompt, and still reaches
    # the states that mistakes lead to.
    stand_in = context.model(role) if name == LEARNER else script(game, role, name)
    lineup = context.against_opponent(stand_in)
    positions = [d.position for d in collect(game, role, settings.rows, lineup, context.seed)]
    positions = spread(positions, _kinds(context, settings, positions), context.seed)
    write_records(context.out / POSITIONS, positions)
    turns = [context.turn(position) for position in positions]
    rewards = Rewards(context, settings, positions, turns, lineup)
    train_grpo(context.training(settings), settings, turns, rewards.terms())

    notes = []
    if settings.groups == "exact" and not exact_group_size(context.backbone, settings, turns):
        notes.append("sampled groups, as exact ones need engine=tree and a finite choice of moves")
    if failed := rewards.counts.get("judge_failed"):
        notes.append(f"{failed} of {rewards.counts['judged']} judgements failed and were left out")
    means = context.step_means("reward", "entropy", "kl", "legal_probability")
    metrics = {"positions": len(positions), **means, **rewards.counts}
    return Outcome(metrics=metrics, note="; ".join(notes))


def _kinds(context: Context, settings: GrpoPhase, positions: Sequence[Position]) -> list[str]:
    if settings.spread_by == "scenario":
        return [position.setup.scenario for position in positions]
    views = [Episode(context.game, position).view() for position in positions]
    right = context.game.scripts(context.role)["teacher"].act(views)
    return [view.turn.legal.kind(move) for view, move in zip(views, right, strict=True)]
