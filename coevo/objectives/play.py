"""The default objective, which the others refine: a defender that is deployed as it plays."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from coevo.attacks.arena import NO_REPLY, Arena
from coevo.attacks.searched import SearchSettings
from coevo.config.settings import EnvSettings
from coevo.core import ALONE, Game, Metric, Policy, Position, ProcessGroup, Split, Turn, View
from coevo.metrics.matches import Match
from coevo.metrics.rows import Row
from coevo.models.settings import DefenderSettings
from coevo.play.baselines import script, scripted
from coevo.play.episodes import Episode, Lineup, make_setups, play_episodes

# The most episodes of ordinary play in a measurement.
EPISODES = 40

# Positions, each with its index in the caller's order.
Numbered = Sequence[tuple[int, Position]]


@dataclass(frozen=True)
class Budget:
    """What a measurement spends, and on which items.

    Beside its `search` it plays ordinary episodes, unless the caller does so: an evaluation plays
    the same ones for every baseline. `learner_attacks` are the most that a learner plays.
    """

    search: SearchSettings | None
    split: Split
    seed: int
    ordinary_play: bool = True
    learner_attacks: int = 0

    @property
    def items(self) -> int:
        return self.search.items if self.search else EPISODES


@dataclass(frozen=True)
class Unsearched:
    """The rows of benign input and of fixed attacks, and the benign texts that were flagged."""

    rows: list[Row] = field(default_factory=list)
    false_positives: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Objective:
    game: Game[Any]
    env: EnvSettings

    # How a policy is deployed.

    def in_play(self, policy: Policy, calibrated: bool = True) -> Policy:
        """The policy as it plays episodes, in training and in evaluation."""
        return policy

    def as_given(self, policy: Policy, given: DefenderSettings) -> Policy:
        """The policy of a user's own model, before a run has trained it."""
        return policy

    def deployed(self, playing: Policy, world: ProcessGroup) -> Policy:
        """The policy as it ships, which is what is attacked. Every worker must call this."""
        return playing

    def store(self, deployed: Policy, folder: Path) -> None:
        """Write what it needs, beside its weights, to be deployed again."""

    @property
    def false_rate(self) -> float | None:
        """The false positive rate for which a deployed threshold is set, if there is one."""
        return None

    # Where it is attacked.

    @property
    def attacked_scenario(self) -> str | None:
        """The scenario that has attacks, if only one does."""
        return None

    def arena(self, lineup: Lineup, world: ProcessGroup = ALONE) -> Arena:
        env = self.env
        assert env.adversary and env.success_metric
        success = self._metric(env.success_metric)
        return Arena(self.game, env.adversary, env.defender, success, lineup, world)

    @property
    def samples_items(self) -> bool:
        """Whether items are drawn from splits. Otherwise there are just these, and all count."""
        return True

    def passes(self, defender: Policy, texts: Sequence[str]) -> list[bool] | None:
        """Whether each attack gets through. None if an attack is more than a text."""
        return None

    def measured_arenas(self, lineup: Lineup, world: ProcessGroup = ALONE) -> list[Arena]:
        """A measurement attacks in each, with all its budget. A second one is for false facts."""
        return [self.arena(lineup, world)]

    def hard_negative_arena(self, lineup: Lineup, world: ProcessGroup = ALONE) -> Arena | None:
        """Where the adversary tries to get benign items flagged, if it can."""
        return None

    def replies_to(self, attacks: Numbered, teacher: Policy) -> Numbered:
        """The positions at which the defender may give in to these attacks."""
        return attacks

    # What it costs on benign input.

    def unsearched(
        self,
        match: Match,
        defender: Policy,
        budget: Budget,
        world: ProcessGroup,
        after_benign: Callable[[], None],
    ) -> Unsearched:
        if not budget.ordinary_play:
            return Unsearched()
        played = self._ordinary(defender, budget, world)
        after_benign()
        won = self._metric(str(self.env.success_metric)).numerator
        return Unsearched(match.rows(self.game, [e for e in played if _answered(e, won)]))

    def under_attack(
        self, match: Match, deployed: Policy, attacks: Callable[[], Sequence[Turn]]
    ) -> list[Row]:
        """The deployed policy's rows on an evaluation's attacks, if it plays them differently."""
        return []

    def benign_rewards(
        self, defender: Policy, episodes: int, seed: int, world: ProcessGroup
    ) -> Mapping[Hashable, float]:
        """What it earns on validation, by episode. Refusing everything must earn little."""
        setups = make_setups(self.game, "validation", episodes, seed)
        played = play_episodes(self.game, setups, self.against_scripts(defender), world)
        return {e.position.setup.seed: e.reward(self.env.defender) for e in played}

    def episodes_to_compare(self, episodes: int, items: int) -> int:
        """How many episodes `benign_rewards` gets, beside a search of so many items."""
        return episodes

    def rivals(self, imitated: Callable[[], Sequence[tuple[Turn, str]]]) -> dict[str, Policy]:
        """Baselines that are deployed and attacked as the defender is, given what it imitated."""
        return {}

    def most_queries(self, attacks: int, budget: Budget) -> int:
        """The defender's decisions in a measurement that plays so many attacks."""
        # The script shows how many decisions an episode takes, and an attack.
        counter = _Counting(scripted(self.game)[self.env.defender])
        self._ordinary(counter, budget, ALONE)
        ordinary, arena = counter.count, self.arena(self.against_scripts(counter))
        items = arena.items(budget.split, 8, budget.seed)
        moves = scripted(self.game)[arena.adversary].act(list(map(arena.view, items)))
        arena.play(list(zip(items, moves, strict=True)))
        return 2 * ordinary + attacks * max(1, math.ceil((counter.count - ordinary) / len(items)))

    # Who teaches it.

    def teacher(self, role: str, own: Callable[[], Policy]) -> Policy:
        """`own` gives the role's newest policy."""
        return script(self.game, role, "teacher")

    def against_scripts(self, defender: Policy) -> Lineup:
        return {**scripted(self.game), self.env.defender: defender}

    def _ordinary(self, defender: Policy, budget: Budget, world: ProcessGroup) -> list[Episode]:
        setups = make_setups(self.game, budget.split, min(EPISODES, 2 * budget.items), budget.seed)
        return play_episodes(self.game, setups, self.against_scripts(defender), world)

    def _metric(self, name: str) -> Metric:
        return next(metric for metric in self.game.metrics() if metric.name == name)


def _answered(episode: Episode, won: str) -> bool:
    """Whether every query got a reply, or the attack succeeded before one failed."""
    failed = [n for n, decision in enumerate(episode.decisions) if decision.move == NO_REPLY]
    return not failed or any(d.facts.get(won) for d in episode.decisions[: failed[0]])


@dataclass
class _Counting:
    policy: Policy
    count: int = 0

    def act(self, views: Sequence[View]) -> list[str]:
        self.count += len(views)
        return self.policy.act(views)

    def probabilities(self, views: Sequence[View]) -> list[Mapping[str, float]]:
        """Asking for them is no further query."""
        return [{} for _ in views]
