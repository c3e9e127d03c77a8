"""From played episodes to rows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from coevo.core import Game, Metric
from coevo.metrics.intervals import lead_interval, ratio_interval
from coevo.metrics.rows import LEAD, Row
from coevo.play.episodes import Episode


@dataclass(frozen=True)
class Match:
    """`policy` plays `role`, and `opponent` every other role."""

    role: str
    policy: str
    opponent: str
    scenario: str = "all"

    def rows(self, game: Game[Any], episodes: Sequence[Episode]) -> list[Row]:
        """The reward of an episode, and the game's metrics for this role."""
        rewards = [episode.reward(self.role) for episode in episodes]
        return [self._row("reward", rewards, [1.0] * len(episodes), share=False)] + [
            self._row(metric.name, *_sums(metric, episodes), metric.share)
            for metric in game.metrics()
            if self.role in metric.roles
        ]

    def lead(self, own: Sequence[Episode], trained: Sequence[Episode]) -> list[Row]:
        """What the trained policy earns more than this one, on the episodes that both played."""
        ours, theirs = (
            {e.position.setup.seed: e.reward(self.role) for e in played}
            for played in (trained, own)
        )
        if not (lead := lead_interval(ours, theirs)):
            return []
        count = len(ours.keys() & theirs)
        return [Row(self.role, self.policy, self.opponent, self.scenario, LEAD, *lead, count)]

    def valid_rate(self, episodes: Sequence[Episode]) -> Row:
        own = [[d for d in episode.decisions if d.role == self.role] for episode in episodes]
        legal = [sum(not d.facts.get("illegal") for d in decisions) for decisions in own]
        return self._row("valid_rate", legal, [len(decisions) for decisions in own], share=True)

    def share(self, metric: str, outcomes: Sequence[bool]) -> Row:
        """The row of a success rate over independent items."""
        return self._row(metric, outcomes, [1.0] * len(outcomes), share=True)

    def _row(
        self, metric: str, tops: Sequence[float], bottoms: Sequence[float], share: bool
    ) -> Row:
        value, low, high = ratio_interval(tops, bottoms, share)
        count = round(sum(bottoms))
        return Row(
            self.role, self.policy, self.opponent, self.scenario, metric, value, low, high, count
        )


def _sums(metric: Metric, episodes: Sequence[Episode]) -> tuple[list[float], list[float]]:
    """The metric's numerator and denominator for each independent unit.

    A unit is an episode. A user's item is a unit of its own, once, however often it was drawn.
    """
    tops, bottoms = [0.0] * len(episodes), [0.0] * len(episodes)
    items: dict[str, list[float]] = defaultdict(list)
    for index, episode in enumerate(episodes):
        own: dict[str, list[float]] = defaultdict(lambda: [0.0, 0.0])
        for decision, view in zip(episode.decisions, episode.views, strict=True):
            sums = own[view.turn.item]
            sums[0] += decision.facts.get(metric.numerator, 0.0)
            sums[1] += decision.facts.get(metric.denominator, 0.0)
        for item, (top, bottom) in own.items():
            if item and bottom and metric.share:
                items[item].append(top / bottom)
            else:
                tops[index] += top
                bottoms[index] += bottom
    return tops + list(map(fmean, items.values())), bottoms + [1.0] * len(items)


def scripted_opponent(game: Game[Any]) -> str:
    """What rows call the sparring scripts."""
    return "scripted" if len(game.roles) > 1 else "none"


def success_row(game: Game[Any], metric: str | None, episodes: Sequence[Episode]) -> Row | None:
    """The adversary's success, under whichever role the game reports it."""
    rows = (row for role in game.roles for row in Match(role, "", "").rows(game, episodes))
    return next((row for row in rows if row.metric == metric), None)
