"""A round's standing on the validation split, always on the same episodes."""

from coevo.evaluation.measure import Match, scripted_opponent
from coevo.evaluation.rows import Row
from coevo.phases.context import Context
from coevo.phases.settings import ValidationPhase
from coevo.play.episodes import make_setups, play_episodes
from coevo.runs.records import write_records
from coevo.runs.results import ROWS, Outcome


def run(context: Context, settings: ValidationPhase) -> Outcome:
    game, env = context.game, context.settings.env
    setups = make_setups(game, "validation", settings.episodes, context.settings.seed)
    learners = [role for role in game.roles if context.learns(role)]

    def measure(role: str, stage: str) -> list[Row]:
        lineup = {**context.lineup(stage), role: context.model(role)}
        opponent = stage if set(learners) - {role} else scripted_opponent(game)
        return Match(role, "trained", opponent).rows(game, play_episodes(game, setups, lineup))

    rows: list[Row] = []
    metrics: dict[str, float] = {}
    for index, role in enumerate(learners):
        reward, *others = measure(role, "trained")
        # Rounds can be compared, for the best adapter, only against an opponent that stays put.
        fixed = measure(role, "warm")
        rows += [reward, *others, *fixed]
        metrics |= {row.metric: row.value for row in others if row.n}
        metrics |= {f"{role}_reward": reward.value, f"{role}_score": fixed[0].value}
        context.on_progress((index + 1) / len(learners), None)
    write_records(context.out / ROWS, dict.fromkeys(rows))
    headline = {
        "defender_reward": metrics.get(f"{env.defender}_reward", 0.0),
        "adv_success_rate": metrics.get(env.success_metric or "", 0.0),
    }
    unmeasured = env.success_metric and env.success_metric not in metrics
    note = "no valid attack to measure adv_success_rate on" if unmeasured else ""
    return Outcome(metrics=headline | metrics, note=note)
