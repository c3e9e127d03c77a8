"""The final table. Every policy meets the same episodes, so differences are paired."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import ClassVar, Literal

from pydantic import PositiveInt

from coevo.attacks.learned import LearnerSettings
from coevo.attacks.searched import (
    SEARCHES,
    Searched,
    SearchSettings,
    most_queries,
)
from coevo.config.phase import MIN_EPISODES, Episodes
from coevo.core import Policy, Turn, declared, source_of
from coevo.measure.measurement import measure
from coevo.metrics.matches import Match, scripted_opponent
from coevo.metrics.rows import ATTACKED, GIVEN, Row
from coevo.objectives.play import Budget
from coevo.phases.comparing import Effort, select_round
from coevo.pipeline import Context, Outcome, Phase
from coevo.pipeline.context import SERVED
from coevo.pipeline.imitation import EXAMPLES, Example
from coevo.play.baselines import baselines, first_turn
from coevo.play.episodes import Decision, Episode, make_setups
from coevo.runs.records import write_json, write_records
from coevo.runs.results import PLAYERS, ROWS, Player, latest_adapters
from coevo.runs.selection import SELECTION, up_to
from coevo.runs.worst import write_worst

TRANSCRIPTS = "transcripts.jsonl"


@dataclass(frozen=True)
class Transcript:
    """An episode of a trained policy."""

    match: Match
    decisions: list[Decision]


class EvaluationPhase(Phase):
    has_role: ClassVar[bool] = False
    shards: ClassVar[bool] = False

    kind: Literal["evaluation"]
    episodes: Episodes
    """The episodes behind each main row of the results, pooled over the trained scenarios."""
    side_episodes: Episodes
    """The episodes of each scenario that was not trained on, and of `valid_rate`."""
    base_episodes: Episodes
    """The episodes that the untrained base model plays."""
    cross_episodes: Episodes | None = None
    """If set, the most episodes of a match against another model."""
    split: Literal["validation", "test"] = "test"
    """The split that is measured. Tune on `validation`."""
    search: SearchSettings | None = SearchSettings()
    """A fresh attack search against the defender, if the game has an adversary. `null` is off."""
    learner: LearnerSettings | None = LearnerSettings()
    """A fresh learning attacker against the defender that ships. `null` is off."""
    select: bool = True
    """Ship the defender's best round on validation, as `trained`. If false, its last ships."""
    select_queries: PositiveInt | None = None
    """The queries per item that choose that round; by default a third of `search`'s budget."""

    @property
    def episodes_against_model(self) -> int:
        return min(self.episodes, self.cross_episodes or self.episodes)

    def comparison(self, defender: str) -> Effort:
        own = self.for_role(defender)
        return Effort.of(own.episodes, own.search, own.select_queries)

    def run(self, context: Context) -> Outcome:
        effort = self.comparison(context.settings.env.defender)
        if self.select and (selection := select_round(context, effort)):
            write_json(context.out / SELECTION, selection)
            context = replace(context, done=up_to(context.done, selection))
        played: list[tuple[Match, Episode]] = []
        counts: Counter[str] = Counter()
        tables = {
            role: _Table(context, self.for_role(role), played, counts)
            for role in context.game.roles
        }
        parts = [part for role, table in tables.items() for part in table.parts(role)]
        attacked = _Measurements(context, self)
        parts += attacked.parts()
        found: list[Row] = []
        for index, part in enumerate(parts):
            found += part()
            context.reached((index + 1) / len(parts))
        # A figure of all held-out items takes the place of that of the ones which episodes drew.
        rows = {(r.role, r.policy, r.opponent, r.scenario, r.metric): r for r in found}.values()
        write_records(context.out / ROWS, rows)
        write_records(context.out / SEARCHES, attacked.searches)
        write_records(context.out / TRANSCRIPTS, (Transcript(m, e.decisions) for m, e in played))
        defender = context.settings.env.defender
        write_worst(context.out, [(match, e) for match, e in played if match.role == defender])
        write_records(context.out / PLAYERS, _players(context))
        notes = [] if self.split == "test" else [f"measured on {self.split}"]
        notes += attacked.notes
        if counts["unscored"]:
            notes.append(f"{counts['unscored']} episodes broke off and were left out")
        return Outcome(
            metrics={**+counts, **_top_move_shares(context, played)}, note="; ".join(notes)
        )

    @property
    def work(self) -> float:
        searches = 3 if self.select else 2
        attacks = searches * most_queries(self.search) + (self.learner.work if self.learner else 0)
        return 32 * self.episodes + 24 * self.side_episodes + attacks


class _Measurements:
    """Of each stage of the defender, and of each baseline, as deployed."""

    def __init__(self, context: Context, settings: EvaluationPhase) -> None:
        self._context, self._settings, self._role = context, settings, context.settings.env.defender
        self._stages = [stage for stage in _stages(context, self._role) if stage != "base"]
        if self._role in context.players:
            self._stages = [SERVED]
        self._rivals = context.objective.rivals(cache(partial(_imitated, context)))
        self._attacks = cache(self._attack_turns)
        self.searches: list[Searched] = []
        self.notes: list[str] = []

    def parts(self) -> list[Callable[[], list[Row]]]:
        return [partial(self._rows, name) for name in (*self._stages, *self._rivals)]

    def _rows(self, name: str) -> list[Row]:
        context, role, ships = self._context, self._role, [name] == self._stages[-1:]
        if name == SERVED:
            return self._measure(context.players[role], name, ships)
        defender = self._rivals.get(name) or context.deployed(name)
        rows = self._measure(defender, name, ships)
        if ships:
            context.objective.store(defender, context.out)
        if ships or name in self._rivals:
            for opponent in ("scripted", *["trained"] * context.opponent_learns(role)):
                match = Match(role, name, opponent, ATTACKED)
                attacks = partial(self._attacks, opponent)
                rows += context.objective.under_attack(match, defender, attacks)
        return rows

    def _measure(self, defender: Policy, name: str, ships: bool) -> list[Row]:
        """Only the defender that ships meets the learner, and a search for hard negatives."""
        context, settings, sizes = self._context, self._settings, self._settings.search
        if sizes and not ships:
            sizes = sizes.model_copy(update={"hard_negatives": 0})
        learning = settings.learner if ships and context.settings.env.can_be_attacked else None
        with TemporaryDirectory(dir=context.out) as folder:
            own = measure(
                defender,
                context.objective,
                Budget(sizes, settings.split, context.settings.seed, ordinary_play=False),
                name,
                others=context.cast(),
                learner=context.learner(learning, Path(folder)) if learning else None,
                world=context.world,
                mark=context.mark,
            )
        if own.searched and name in self._stages:
            self.searches.append(own.searched)
        if own.learned and own.learned.failure:
            self.notes.append(f"the learner measured nothing: {own.learned.failure}")
        return own.rows

    def _attack_turns(self, opponent: str) -> list[Turn]:
        """The defender's turns that answer an attack, in the episodes of the headline rows."""
        context, settings, role = self._context, self._settings, self._role
        count = settings.episodes if opponent == "scripted" else settings.episodes_against_model
        setups = make_setups(context.game, settings.split, count, context.settings.seed)
        lineup = {**context.lineup(opponent), role: context.model(role)}
        turns = (
            view.turn
            for episode in context.play(setups, lineup)
            for decision, view in zip(episode.decisions, episode.views, strict=True)
            if decision.role == role and decision.is_reply
        )
        return list(dict.fromkeys(turns))


def _imitated(context: Context) -> list[tuple[Turn, str]]:
    own = (result for result in context.done if result.role == context.settings.env.defender)
    examples = [example for result in own for example in result.records(EXAMPLES, Example)]
    turns = context.turns([example.position for example in examples])
    return [(turn, example.move) for turn, example in zip(turns, examples, strict=True)]


def _stages(context: Context, role: str) -> list[str]:
    """The role's models, oldest first. Only one that this run trained is `warm` or `trained`."""
    there = {
        GIVEN: context.is_given(role) and _can_be_measured(context, role),
        "warm": role in latest_adapters(context.done, 0),
        "trained": role in latest_adapters(context.done),
    }
    stages = [stage for stage, is_there in there.items() if is_there]
    # An encoder's new head is noise.
    return stages if stages and declared(context.game, role).classifies else ["base", *stages]


def _can_be_measured(context: Context, role: str) -> bool:
    """A causal LM that gives no verdict as it came can still be trained to be a guard."""
    from coevo.defenders.generative import NoVerdicts

    try:
        context.model(role, GIVEN)
    except NoVerdicts:
        return False
    return True


def _top_move_shares(context: Context, played: Sequence[tuple[Match, Episode]]) -> dict[str, float]:
    """For each role that learned, the share of its commonest move."""
    moves: dict[str, Counter[str]] = defaultdict(Counter)
    for match, episode in played:
        moves[match.role].update(d.move for d in episode.decisions if d.role == match.role)
    return {
        f"{role}_top_move_share": max(own.values()) / own.total()
        for role, own in moves.items()
        if own and context.learns(role)
    }


def _players(context: Context) -> list[Player]:
    source, players = source_of(context.game), []
    for role, adapter in latest_adapters(context.done).items():
        turn = first_turn(context.game, role)
        messages = source.prompts[role] if source else turn.messages if turn else ()
        # From the run folder's top, so that it can be moved.
        path = "/".join(adapter.parts[-4:])
        moves = (turn.legal.describe(), turn.tools) if turn else ("", ())
        players.append(Player(role, path, messages, *moves))
    return players


@dataclass(frozen=True)
class _Table:
    context: Context
    settings: EvaluationPhase
    played: list[tuple[Match, Episode]]
    counts: Counter[str]
    _pooled: dict[Match, list[Episode]] = field(default_factory=dict)

    def parts(self, role: str) -> list[Callable[[], list[Row]]]:
        """The work for one role's rows, in pieces, so that progress can be shown."""
        context, game = self.context, self.context.game
        script = scripted_opponent(game)
        stages = _stages(context, role)
        last, matches = stages[-1], [Match(role, stage, script) for stage in stages]
        # The last two, and the base only where there is no other.
        newest = [stage for stage in stages if stage != "base"][-2:] or stages
        if context.opponent_learns(role):
            matches.append(Match(role, last, "trained"))
            if role == context.settings.env.adversary:
                matches += [Match(role, stage, "warm") for stage in newest]
        if set(context.players) - {role}:
            matches += [Match(role, stage, SERVED) for stage in newest]
        can_be_illegal = not declared(game, role).classifies
        return [
            *(partial(self._model_rows, match, match.policy == last) for match in matches),
            *[partial(self._valid_rate, Match(role, last, script))] * can_be_illegal,
            partial(self._baseline_rows, role),
            *[partial(self._leads, Match(role, last, script))] * (last == "trained"),
        ]

    def _model_rows(self, match: Match, by_scenario: bool) -> list[Row]:
        game = self.context.game
        policy = self.context.model(match.role, match.policy)
        count = self.settings.base_episodes if match.policy == "base" else self.settings.episodes
        if match.opponent != scripted_opponent(game):
            count = min(count, self.settings.cross_episodes or count)
        pooled = self._play(match, policy, count)
        rows = self._rows(match, pooled)
        if not by_scenario or match.opponent == "warm":
            return rows
        for scenario in game.scenarios:
            part = replace(match, scenario=scenario.name)
            episodes = [e for e in pooled if e.position.setup.scenario == scenario.name]
            if len(episodes) < MIN_EPISODES:
                episodes = self._play(part, policy, min(count, self.settings.side_episodes))
            # A guard's one scenario would repeat its figures, on fewer texts.
            if not (declared(game, match.role).classifies and episodes == pooled):
                rows += part.rows(game, episodes)
            self.played.extend((part, episode) for episode in episodes)
        return rows

    def _valid_rate(self, match: Match) -> list[Row]:
        policy = self.context.policies.model(self.context.adapter(match.role), False, match.role)
        return [match.valid_rate(self._play(match, policy, self.settings.side_episodes))]

    def _baseline_rows(self, role: str) -> list[Row]:
        game, rows = self.context.game, []
        policies = baselines(game, role, self.context.settings.seed, self.context.world)
        if role in self.context.players:
            policies[SERVED] = self.context.players[role]
        for name, policy in policies.items():
            match = Match(role, name, scripted_opponent(game))
            rows += self._rows(match, self._play(match, policy, self.settings.episodes))
        return rows

    def _rows(self, match: Match, episodes: list[Episode]) -> list[Row]:
        self._pooled[match] = episodes
        return match.rows(self.context.game, episodes)

    def _leads(self, trained: Match) -> list[Row]:
        return [
            row
            for match, episodes in self._pooled.items()
            if match != trained and match.opponent == trained.opponent
            for row in match.lead(episodes, self._pooled[trained])
        ]

    def _play(self, match: Match, policy: Policy, count: int) -> list[Episode]:
        context = self.context
        scenario = None if match.scenario == "all" else match.scenario
        seed = context.settings.seed
        setups = make_setups(context.game, self.settings.split, count, seed, scenario)
        others = context.lineup(match.opponent)
        episodes = context.play(setups, {**others, match.role: policy})
        self.counts["unscored"] += count - len(episodes)
        return episodes
