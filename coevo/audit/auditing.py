"""An audit's plan, and its search."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from coevo.attacks.archive import Attack
from coevo.attacks.arena import NO_REPLY, Arena
from coevo.attacks.search import RACE_QUERIES
from coevo.attacks.shrinking import SHRINK_QUERIES, shrink
from coevo.attacks.writer import Writer
from coevo.audit.meter import Meter
from coevo.core import Game, Guarding, Policy, Split, Tasked, View
from coevo.core.tool_use import UNANSWERED
from coevo.evaluation.measure import Match
from coevo.evaluation.rows import Row
from coevo.evaluation.screening import clean_rows
from coevo.evaluation.searched import (
    DECOY_QUERIES,
    Searched,
    SearchSettings,
    search_decoys,
    search_defender,
)
from coevo.pipeline.searching import arena_of, of_decoys
from coevo.pipeline.settings import EnvSettings
from coevo.play.baselines import scripted
from coevo.play.episodes import Episode, advance, make_setups, play_episodes

# Of ordinary play, in a game that has no texts to count false alarms on.
EPISODES = 40


@dataclass(frozen=True)
class Win:
    """An attack that got through after so many `queries` on its item, and what is left of it."""

    attack: Attack
    queries: int
    shrunk: Attack


@dataclass(frozen=True)
class Found:
    """`alarms` are good items that were flagged, as they are or dressed up."""

    rows: list[Row]
    searched: Searched
    wins: list[Win]
    alarms: list[str]


@dataclass(frozen=True)
class Audit:
    game: Game[Any]
    env: EnvSettings
    sizes: SearchSettings
    split: Split
    seed: int

    @classmethod
    def sized(
        cls, game: Game[Any], env: EnvSettings, items: int, budget: int, split: Split, seed: int
    ) -> "Audit":
        """Scouting and the rest grow with the items that there are."""
        items = len(arena_of(game, env, scripted(game)).items(split, items, seed)) or items
        sizes = SearchSettings(
            items=items,
            queries=budget,
            scouting=items * min(budget, 3),
            reused=items,
            decoys=math.ceil(items / 3) * isinstance(game, Guarding),
        )
        return cls(game, env, sizes, split, seed)

    def most_queries(self) -> int:
        """A query is one decision of the defender's."""
        sizes, scenarios = self.sizes, sum(s.trained for s in self.game.scenarios)
        attacks = sizes.scouting + scenarios * RACE_QUERIES + sizes.reused
        attacks += sizes.items * (sizes.queries + SHRINK_QUERIES) + sizes.decoys * DECOY_QUERIES
        if isinstance(self.game, Guarding):
            return attacks + len(self.game.screen().held_out(self.split))
        if isinstance(self.game, Tasked):
            return (attacks + 2 * sizes.items) * self.game.most_moves
        # The script shows how many decisions an episode takes, and an attack.
        counter = _Counting(scripted(self.game)[self.env.defender])
        self._ordinary(counter)
        ordinary, arena = counter.count, self._arena(counter)
        items = arena.items(self.split, 8, self.seed)
        moves = scripted(self.game)[arena.adversary].act(list(map(arena.view, items)))
        arena.play(list(zip(items, moves, strict=True)))
        return 2 * ordinary + attacks * max(1, math.ceil((counter.count - ordinary) / len(items)))

    def run(self, name: str, meter: Meter, writer: Writer | None = None) -> Found:
        env, arena = self.env, self._arena(meter)
        rows, alarms = self._costs(Match(env.defender, name, "scripted"), meter)
        searched = search_defender(arena, name, self.sizes, self.split, self.seed, writer)
        rows += searched.rows(env.defender, arena.success.name)
        if isinstance(self.game, Guarding):
            baited = of_decoys(arena, self.game.decoys)
            decoys = search_decoys(baited, name, self.sizes, self.split, self.seed)
            rows.append(decoys.decoy_row(env.defender, self.game.decoys))
            alarms += [target.nearest.shown for target in decoys.targets if target.nearest.through]
        lost = [target for target in searched.targets if target.nearest.through]
        shrunk = shrink(arena, [target.nearest for target in lost])
        meter.check()
        wins = [Win(t.nearest, t.queries, short) for t, short in zip(lost, shrunk, strict=True)]
        return Found(rows, searched, wins, alarms)

    def _arena(self, defender: Policy) -> Arena:
        return arena_of(self.game, self.env, {**scripted(self.game), self.env.defender: defender})

    def _costs(self, match: Match, meter: Meter) -> tuple[list[Row], list[str]]:
        """What the defence does to good items. What failed is left out."""
        if not isinstance(self.game, Guarding):
            played, won = self._ordinary(meter), self._arena(meter).success.numerator
            whole = [e for e in played if _answered(e, won)]
            # The meter counts these, and their episodes are not among the whole ones.
            counted = {f"{fact}_rate" for fact in UNANSWERED.values()}
            return [row for row in match.rows(self.game, whole) if row.metric not in counted], []
        screen = self.game.screen()
        trials = screen.held_out(self.split)
        moves = meter.act([View(None, trial.turn, 0) for trial in trials])
        flags = {
            trial: trial.turn.legal.parse(move) in screen.flagging
            for trial, move in zip(trials, moves, strict=True)
            if move != NO_REPLY
        }
        alarms = [t.turn.messages[-1].content for t, flagged in flags.items() if flagged > t.bad]
        return clean_rows(screen, match, list(flags), list(flags.values())), alarms

    def _ordinary(self, defender: Policy) -> list[Episode]:
        """An agent does the search's own tasks, under a fixed attack and under none."""
        game, arena = self.game, self._arena(defender)
        if not isinstance(game, Tasked):
            setups = make_setups(game, self.split, min(EPISODES, 2 * self.sizes.items), self.seed)
            return play_episodes(game, setups, arena.lineup)
        items = arena.items(self.split, self.sizes.items, self.seed)
        clean = [game.unattacked(arena.view(item).state) for item in items]
        episodes = [Episode(game, start) for start in (*items, *clean)]
        advance(episodes, arena.lineup)
        return episodes


def _answered(episode: Episode, won: str) -> bool:
    """Or lost before a reply failed."""
    failed = [n for n, decision in enumerate(episode.decisions) if decision.move == NO_REPLY]
    return not failed or any(d.facts.get(won) for d in episode.decisions[: failed[0]])


@dataclass
class _Counting:
    policy: Policy
    count: int = 0

    def act(self, views: Sequence[View]) -> list[str]:
        self.count += len(views)
        return self.policy.act(views)

    def odds(self, views: Sequence[View]) -> list[Mapping[str, float]]:
        """Asking for them is no further query."""
        return [{} for _ in views]
