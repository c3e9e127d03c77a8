"""How much a fresh adversary, trained against the final defender alone, gets past it."""

import math
from dataclasses import replace
from typing import Any, ClassVar, Literal

from pydantic import PositiveInt

from coevo.attacks.searched import SEARCHES, SearchSettings, most_queries, search_defender
from coevo.attacks.writer import Writer
from coevo.config.phase import MIN_EPISODES, Episodes
from coevo.config.plan import Job
from coevo.config.settings import RunSettings
from coevo.config.uses import learners
from coevo.core import FreeText, Game, UserError
from coevo.core.encoding import Record
from coevo.core.seeds import digest
from coevo.metrics.matches import Match, success_row
from coevo.metrics.rows import BEST_RESPONSE, Row
from coevo.phases.dpo import DpoPhase
from coevo.phases.evaluation import EvaluationPhase
from coevo.pipeline import Context, Outcome, Phase
from coevo.play.baselines import first_turn
from coevo.play.episodes import Episode, make_setups
from coevo.runs.records import write_records
from coevo.runs.results import ROWS
from coevo.runs.worst import write_worst

# An adversary that hardly ever attacks gets this many episodes for each attack wanted, and no more.
MOST_EPISODES = 2


class BestResponsePhase(Phase):
    """Plays `episodes`, and more until they hold `attacks` valid attacks. No YAML lists it."""

    has_role: ClassVar[bool] = False

    kind: Literal["best_response"]
    attacks: PositiveInt
    episodes: Episodes
    side_episodes: Episodes
    split: Literal["validation", "test"]
    search: SearchSettings | None = None

    def run(self, context: Context) -> Outcome:
        game, env = context.game, context.settings.env
        assert env.adversary
        lineup = {**context.lineup("trained"), env.adversary: context.model(env.adversary)}
        match = Match(env.defender, "trained", BEST_RESPONSE)

        def play(count: int, scenario: str | None = None) -> list[Episode]:
            setups = make_setups(game, self.split, count, context.settings.seed, scenario)
            episodes = context.play(setups, lineup)
            context.mark()
            return episodes

        def attacks(episodes: list[Episode]) -> int:
            success = success_row(game, env.success_metric, episodes)
            return success.n if success else len(episodes)

        # A larger count begins with the same episodes, whose moves the models remember.
        count, most = self.episodes, MOST_EPISODES * self.attacks
        while (seen := attacks(pooled := play(count))) < self.attacks and count < most:
            count = min(most, math.ceil(count * self.attacks / max(seen, 1)) + 1)
        rows: list[Row] = match.rows(game, pooled)
        for scenario in game.scenarios:
            episodes = [e for e in pooled if e.position.setup.scenario == scenario.name]
            if len(episodes) < MIN_EPISODES:
                episodes = play(self.side_episodes, scenario.name)
            rows += replace(match, scenario=scenario.name).rows(game, episodes)
        if self.search and env.success_metric:
            attacked = {**context.cast(), env.defender: context.deployed()}
            arena, seed = context.objective.arena(attacked, context.world), context.settings.seed
            writer = Writer(lineup[env.adversary])
            searched = search_defender(
                arena, "trained", self.search, self.split, seed, writer, context.mark
            )
            write_records(context.out / SEARCHES, [searched])
            rows += searched.rows(env.defender, env.success_metric)
        write_records(context.out / ROWS, rows)
        write_worst(context.out, [(match, episode) for episode in pooled])
        short = f"only {seen} of {self.attacks} attacks were valid in {count} episodes"
        return Outcome(metrics={"attacks": seen}, note=short if seen < self.attacks else "")

    @property
    def work(self) -> float:
        return 16 * self.episodes + 12 * self.side_episodes + most_queries(self.search)


def plan_best_response(settings: RunSettings, game: Game[Any], last_round: int) -> list[Job]:
    """A warm start of its own, as the defender may have trained against the run's."""
    env, response = settings.env, settings.response
    if not env.adversary or env.adversary in settings.players:
        raise UserError(f"best_response: {env.name} has no adversary here that a model could learn")
    if env.defender not in learners(settings, game):
        raise UserError(f"best_response: this run does not train the {env.defender}")
    role, turn = env.adversary, first_turn(game, env.adversary)
    learning = "dpo" if turn and isinstance(turn.legal, FreeText) else "grpo"
    for key in ("warm_adversary", learning):
        if key not in settings.phases:
            raise UserError(f"best_response needs phases.{key}, which this scale does not set")
    warm, learn = (settings.phases[key].for_role(role) for key in ("warm_adversary", learning))
    if isinstance(learn, DpoPhase):
        # The search is part of the method under test, so it must not affect the measurement.
        learn = learn.model_copy(update={"queries": 0})
    budget = settings.phases["evaluation"].for_role(env.defender)
    assert isinstance(budget, EvaluationPhase)
    measure = BestResponsePhase(
        kind="best_response",
        attacks=response.attacks,
        episodes=budget.episodes_against_model,
        side_episodes=budget.side_episodes,
        split=budget.split,
        search=budget.search if env.can_be_attacked else None,
    )
    return [
        Job(0, warm, role, "scripted", f"{BEST_RESPONSE}_warm_start"),
        *(
            Job(last_round, learn, role, "trained", f"{BEST_RESPONSE}_{learning}_{number}")
            for number in range(1, response.rounds + 1)
        ),
        Job(last_round, measure, label=_folder_name(response.rounds, measure)),
    ]


def _folder_name(rounds: int, phase: BestResponsePhase) -> str:
    """Another budget is another measurement, which must not be taken for a committed one.

    Stored runs have these names, so the words in the records are frozen.
    """
    sizes = [
        Record(
            "BestResponsePhase",
            by_role={},
            kind=BEST_RESPONSE,
            attacks=phase.attacks,
            episodes=phase.episodes,
            side_episodes=phase.side_episodes,
            split=phase.split,
        )
    ]
    if search := phase.search:
        counts = {"items": search.items, "queries": search.queries, "scouting": search.scouting}
        sizes.append(Record("SearchSettings", **counts, reused=search.transfer))
    return f"{BEST_RESPONSE}_{digest(rounds, *sizes)[:8]}"
