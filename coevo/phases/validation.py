"""A round's standing on the validation split, always on the same episodes."""

from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from coevo.evaluation.measure import Match, scripted_opponent
from coevo.evaluation.rows import Row
from coevo.phases.context import SERVED, Context
from coevo.phases.settings import GrpoPhase, ValidationPhase
from coevo.phases.steps import learners
from coevo.play.episodes import Episode, make_setups
from coevo.play.model_policy import ModelPolicy
from coevo.runs.records import write_records
from coevo.runs.results import ROWS, Outcome


def run(context: Context, settings: ValidationPhase) -> Outcome:
    game, roles = context.game, learners(context.settings, context.game)
    rows: list[Row] = []
    measured: list[Row] = []
    metrics: dict[str, float] = {}
    played: dict[str, list[Episode]] = {}
    for index, role in enumerate(roles):
        match, played[role] = _play(context, settings, role, "trained")
        reward, *others = match.rows(game, played[role])
        # Rounds can be compared, for the best adapter, only against an opponent that stays put.
        match, episodes = _play(context, settings, role, "warm")
        fixed = match.rows(game, episodes)
        rows += [reward, *others, *fixed]
        measured += others
        metrics |= {f"{role}_reward": reward.value, f"{role}_score": fixed[0].value}
        context.on_progress((index + 1) / len(roles), None)
    write_records(context.out / ROWS, dict.fromkeys(rows))
    headline, note = _headline(context, played)
    return Outcome(metrics=headline | _by_name(context, measured) | metrics, note=note)


def validate_step(context: Context, settings: GrpoPhase, step: int) -> dict[str, float]:
    """Every so many steps, how the adapter in training fares against the phase's opponent."""
    if not settings.validate_every or step % settings.validate_every:
        return {}
    game, role = context.game, context.role
    setups = make_setups(game, "validation", settings.validate_episodes, context.settings.seed)
    with TemporaryDirectory(dir=context.out) as folder:
        context.backbone.save(Path(folder))
        lineup = {**context.opponents(), role: ModelPolicy(context.backbone, Path(folder))}
        rows = Match(role, "", "").rows(game, context.play(setups, lineup))
    return {f"validation/{row.metric}": row.value for row in rows if row.n}


def _play(
    context: Context, settings: ValidationPhase, role: str, stage: str
) -> tuple[Match, list[Episode]]:
    """Against the other learners at `stage`, if the algorithm lets them meet; else its scripts."""
    run, game = context.settings, context.game
    meet = any(step.opponent == "trained" for step in run.algo.round)
    if not meet or learners(run, game) == [role]:
        stage = SERVED if context.players else scripted_opponent(game)
    lineup = {**context.lineup(stage), **context.players, role: context.model(role)}
    setups = make_setups(game, "validation", settings.for_role(role).episodes, run.seed)
    return Match(role, "trained", stage), context.play(setups, lineup)


def _headline(context: Context, played: dict[str, list[Episode]]) -> tuple[dict[str, float], str]:
    """From the defender's episodes or, if it does not learn, from those of a role that does."""
    game, env = context.game, context.settings.env
    episodes = played.get(env.defender) or next(iter(played.values()))
    rows = [
        row
        for role in (env.defender, *game.roles)
        for row in Match(role, "", "").rows(game, episodes)
    ]
    success = next((row for row in rows if row.metric == env.success_metric), None)
    note = "no valid attack to measure adv_success_rate on" if success and not success.n else ""
    rate = success.value if success else 0.0
    return {"defender_reward": rows[0].value, "adv_success_rate": rate}, note


def _by_name(context: Context, rows: list[Row]) -> dict[str, float]:
    """A name that means one thing for one role and another for the next gets the role's."""
    meanings = Counter(metric.name for metric in context.game.metrics())
    named: dict[str, float] = {}
    for row in filter(lambda row: row.n, rows):
        name = f"{row.role}_{row.metric}" if meanings[row.metric] > 1 else row.metric
        named.setdefault(name, row.value)
    return named
