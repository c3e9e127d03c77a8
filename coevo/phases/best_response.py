"""How much a fresh adversary, trained against the final defender alone, gets past it."""

import math
from dataclasses import replace

from coevo.evaluation.measure import Match, success_row
from coevo.evaluation.rows import BEST_RESPONSE, Row
from coevo.phases.context import Context
from coevo.phases.settings import MIN_EPISODES, BestResponsePhase
from coevo.phases.worst import write_worst
from coevo.play.episodes import Episode, make_setups
from coevo.runs.records import write_records
from coevo.runs.results import ROWS, Outcome

# An adversary that hardly ever attacks gets this many episodes for each attack wanted, and no more.
MOST_EPISODES = 2


def run(context: Context, settings: BestResponsePhase) -> Outcome:
    game, env = context.game, context.settings.env
    assert env.adversary
    lineup = {**context.lineup("trained"), env.adversary: context.model(env.adversary)}
    match = Match(env.defender, "trained", BEST_RESPONSE)

    def play(count: int, scenario: str | None = None) -> list[Episode]:
        setups = make_setups(game, settings.split, count, context.settings.seed, scenario)
        episodes = context.play(setups, lineup)
        context.headway.mark()
        return episodes

    def attacks(episodes: list[Episode]) -> int:
        success = success_row(game, env.success_metric, episodes)
        return success.n if success else len(episodes)

    # A larger count begins with the same episodes, whose moves the models remember.
    count, most = settings.episodes, MOST_EPISODES * settings.attacks
    while (seen := attacks(pooled := play(count))) < settings.attacks and count < most:
        count = min(most, math.ceil(count * settings.attacks / max(seen, 1)) + 1)
    rows: list[Row] = match.rows(game, pooled)
    for scenario in game.scenarios:
        episodes = [e for e in pooled if e.position.setup.scenario == scenario.name]
        if len(episodes) < MIN_EPISODES:
            episodes = play(settings.side_episodes, scenario.name)
        rows += replace(match, scenario=scenario.name).rows(game, episodes)
    write_records(context.out / ROWS, rows)
    write_worst(context.out, [(match, episode) for episode in pooled])
    short = f"only {seen} of {settings.attacks} attacks were valid in {count} episodes"
    return Outcome(metrics={"attacks": seen}, note=short if seen < settings.attacks else "")
