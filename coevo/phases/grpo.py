"""GRPO for one role, on positions that its frozen opponent really reached."""

from collections.abc import Sequence

from coevo.phases.context import Context
from coevo.phases.mining import failed_positions
from coevo.phases.settings import GrpoPhase
from coevo.play.collect import collect
from coevo.play.episodes import Episode
from coevo.play.lookahead import rewards
from coevo.runs.records import write_records
from coevo.runs.results import Outcome
from coevo.training.grpo import exact_group_size, train_grpo
from coevo.training.ordering import spread

POSITIONS = "positions.jsonl"


def run(context: Context, settings: GrpoPhase) -> Outcome:
    game, role = context.game, context.role
    # The fallible script stands in for the learner on the way to each position, which saves a
    # pass over every prompt and still reaches the states that mistakes lead to.
    lineup = context.against_opponent(game.scripts(role)["sparring"])
    decisions = collect(game, role, settings.rows, lineup, context.seed)
    right = game.scripts(role)["teacher"].act([Episode(game, d.position).view() for d in decisions])
    positions = spread([decision.position for decision in decisions], right, context.seed)
    write_records(context.out / POSITIONS, positions)
    turns = [context.turn(position) for position in positions]
    judge = context.judges.fitted(role, failed_positions(context))
    weight = context.settings.judge.weight
    judged = context.judges.cases(positions) if judge else []

    def reward(moves: Sequence[tuple[int, str]]) -> list[float]:
        tries = [(positions[row], move) for row, move in moves]
        values = rewards(game, role, tries, lineup, settings.lookahead)
        if judge:
            asked = {
                i: (case, turns[row].legal.parse(move) or move)
                for i, (row, move) in enumerate(moves)
                if (case := judged[row])
            }
            for i, score in zip(asked, judge.score(list(asked.values())), strict=True):
                values[i] = (1 - weight) * values[i] + weight * score
        return values

    train_grpo(context.training(settings), settings, turns, reward)
    note = ""
    if settings.groups == "exact" and not exact_group_size(context.backbone, settings, turns):
        note = "sampled groups, as exact ones need engine=tree and a finite choice of moves"
    means = context.step_means("reward", "entropy", "kl", "legal_probability")
    return Outcome(metrics={"positions": len(positions), **means}, note=note)
