"""Choosing the round that ships. A later round can open holes that an earlier one did not have."""

from coevo.phases.comparing import Budget, calibrated_screen, standing
from coevo.pipeline.context import Context
from coevo.runs.selection import Selection


def select_round(context: Context, budget: Budget) -> Selection | None:
    """The last, unless an earlier one beats it. None if there is nothing to choose from."""
    role = context.settings.env.defender
    rounds = sorted({r.round for r in context.done if r.role == role and r.adapter}, reverse=True)
    if len(rounds) < 2:
        return None
    standings = {n: standing(context, context.in_round(role, n), budget) for n in rounds}
    best = rounds[0]
    for earlier in rounds[1:]:
        if standings[earlier].beats(standings[best]):
            best = earlier
    screen = calibrated_screen(context)
    scores = {number: own.score for number, own in standings.items()}
    return Selection(role, best, scores, screen.false_rate if screen else None)
