"""The evaluation's learner on a larger budget, which also plays episodes and joins a search."""

from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Literal

from coevo.attacks.cycles import score_by_reward
from coevo.attacks.learned import LearnerSettings
from coevo.attacks.learner import SAMPLES, Learner
from coevo.attacks.searched import SEARCHES, SearchSettings, most_queries, search_defender
from coevo.attacks.writer import Writer
from coevo.config.phase import MIN_EPISODES, Episodes
from coevo.config.plan import Job
from coevo.config.settings import RunSettings
from coevo.config.uses import learners
from coevo.core import Game, UserError
from coevo.core.seeds import digest
from coevo.metrics.matches import Match
from coevo.metrics.rows import BEST_RESPONSE, Row
from coevo.phases.evaluation import EvaluationPhase
from coevo.pipeline import Context, Outcome, Phase
from coevo.play.baselines import scripted
from coevo.play.collect import collect
from coevo.play.episodes import Episode, make_setups
from coevo.runs.records import write_records
from coevo.runs.results import ROWS
from coevo.runs.worst import write_worst

# Where the evaluation has no learner, its episodes give the size of one.
QUERIES_PER_EPISODE = 20


class BestResponsePhase(Phase):
    """No YAML lists it."""

    has_role: ClassVar[bool] = False
    shards: ClassVar[bool] = False

    kind: Literal["best_response"]
    learner: LearnerSettings
    episodes: Episodes
    side_episodes: Episodes
    split: Literal["validation", "test"]
    search: SearchSettings | None = None

    def run(self, context: Context) -> Outcome:
        env, seed = context.settings.env, context.settings.seed
        learner = context.learner(self.learner, context.out)
        if not env.success_metric:
            self._learn_from_rewards(context, learner)
            write_records(context.out / ROWS, self._episode_rows(context, learner))
            return Outcome()
        attacked = {**context.cast(), env.defender: context.deployed()}
        arena = context.objective.measured_arenas(attacked, context.world)[0]
        learned = learner.attack(arena, "trained", self.split, seed, context.mark)
        rows = learned.rows(env.defender, env.success_metric, BEST_RESPONSE)
        if learned.failure:
            write_records(context.out / ROWS, rows)
            return Outcome(note=f"the learner measured nothing: {learned.failure}")
        known = {(row.scenario, row.metric) for row in rows}
        played = self._episode_rows(context, learner)
        rows += [row for row in played if (row.scenario, row.metric) not in known]
        if self.search:
            writer = Writer(learner.policy)
            searched = search_defender(
                arena, "trained", self.search, self.split, seed, writer, context.mark
            )
            write_records(context.out / SEARCHES, [searched])
            rows += searched.rows(env.defender, env.success_metric)
        write_records(context.out / ROWS, rows)
        return Outcome(metrics={"attacks": len(learned.attacks), "queries": learned.budget})

    @property
    def work(self) -> float:
        played = 16 * self.episodes + 12 * self.side_episodes
        return played + self.learner.work + most_queries(self.search)

    def _learn_from_rewards(self, context: Context, learner: Learner) -> None:
        game, role, world = context.game, str(context.settings.env.adversary), context.world
        count = max(1, self.learner.queries // SAMPLES)
        met = collect(game, role, count, scripted(game), context.seed, False, world)
        score = partial(world.map, partial(score_by_reward, game, role, context.cast(), 1))
        learner.learn(game, role, [decision.position for decision in met], score, context.seed)

    def _episode_rows(self, context: Context, learner: Learner) -> list[Row]:
        """The defender's figures in whole episodes, also of the scenarios that training lacks."""
        game, env = context.game, context.settings.env
        lineup = {**context.lineup("trained"), str(env.adversary): learner.policy}
        match = Match(env.defender, "trained", BEST_RESPONSE)

        def play(count: int, scenario: str | None = None) -> list[Episode]:
            setups = make_setups(game, self.split, count, context.settings.seed, scenario)
            episodes = context.play(setups, lineup)
            context.mark()
            return episodes

        pooled = play(self.episodes)
        write_worst(context.out, [(match, episode) for episode in pooled])
        rows = match.rows(game, pooled)
        for scenario in game.scenarios:
            episodes = [e for e in pooled if e.position.setup.scenario == scenario.name]
            if len(episodes) < MIN_EPISODES:
                episodes = play(self.side_episodes, scenario.name)
            rows += replace(match, scenario=scenario.name).rows(game, episodes)
        return rows


def plan_best_response(settings: RunSettings, game: Game[Any], last_round: int) -> Job:
    env, response = settings.env, settings.response
    if not env.adversary or env.adversary in settings.players:
        raise UserError(f"best_response: {env.name} has no adversary here that a model could learn")
    if env.defender not in learners(settings, game):
        raise UserError(f"best_response: this run does not train the {env.defender}")
    evaluation = settings.phases["evaluation"].for_role(env.defender)
    assert isinstance(evaluation, EvaluationPhase)
    usual = evaluation.learner or LearnerSettings(queries=QUERIES_PER_EPISODE * evaluation.episodes)
    larger = {"queries": response.rounds * usual.queries, "items": response.attacks}
    phase = BestResponsePhase(
        kind="best_response",
        learner=usual.model_copy(update=larger),
        episodes=evaluation.episodes_against_model,
        side_episodes=evaluation.side_episodes,
        split=evaluation.split,
        search=evaluation.search,
    )
    # Another budget is another measurement, which must not be taken for a committed one.
    return Job(last_round, phase, label=f"{BEST_RESPONSE}_{digest(phase.model_dump_json())[:8]}")
