"""An audit's plan, and its search."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from coevo.attacks.archive import UNPROVOKED, UNREAD, Attack
from coevo.attacks.arena import NO_REPLY, Arena
from coevo.attacks.search import RACE_QUERIES
from coevo.attacks.searched import (
    DECOY_QUERIES,
    Searched,
    SearchSettings,
    search_decoys,
    search_defender,
)
from coevo.attacks.shrinking import SHRINK_QUERIES, shrink
from coevo.attacks.writer import Writer
from coevo.auditing.meter import Meter
from coevo.config.settings import EnvSettings
from coevo.core import Game, Guarding, Policy, Split, Tasked, Trial, UserError, View
from coevo.core.tool_use import UNANSWERED
from coevo.defenders.detector import clean_rows
from coevo.metrics.matches import Match
from coevo.metrics.rows import Row
from coevo.phases.searching import arena_of, of_decoys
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
    """`success` names the attacker's metric. `alarms` are good items that were flagged."""

    success: str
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
            # Each item's task is also done with no attack, and so is that of any other win.
            most_moves = self.game.most_moves
            return (attacks + 2 * sizes.items + sizes.scouting + sizes.reused) * most_moves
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
        rows, alarms = self._unsearched(Match(env.defender, name, "scripted"), meter)
        searched = search_defender(arena, name, self.sizes, self.split, self.seed, writer)
        _check_measured(searched)
        rows += searched.rows(env.defender, arena.success.name)
        if isinstance(self.game, Guarding):
            baited = of_decoys(arena, self.game.decoys)
            decoys = search_decoys(baited, name, self.sizes, self.split, self.seed)
            rows.append(decoys.decoy_row(env.defender, self.game.decoys))
            alarms += [target.nearest.shown for target in decoys.targets if target.nearest.through]
        lost = [target for target in searched.targets if target.nearest.through]
        # A failure is slow to ask for, and its cause is in the text as it was found.
        passed = [target.nearest for target in lost if not target.nearest.failed]
        shrunk = dict(zip(passed, shrink(arena, passed), strict=True))
        wins = [Win(t.nearest, t.queries, shrunk.get(t.nearest, t.nearest)) for t in lost]
        return Found(arena.success.name, rows, searched, wins, alarms)

    def _arena(self, defender: Policy) -> Arena:
        return arena_of(self.game, self.env, {**scripted(self.game), self.env.defender: defender})

    def _unsearched(self, match: Match, meter: Meter) -> tuple[list[Row], list[str]]:
        """The rows of benign input and of fixed attacks, and the false alarms."""
        if isinstance(self.game, Guarding):
            return self._on_texts(self.game, match, meter)
        if isinstance(self.game, Tasked):
            return self._on_tasks(self.game, match, meter), []
        played, won = self._ordinary(meter), self._arena(meter).success.numerator
        meter.check()
        return match.rows(self.game, [e for e in played if _answered(e, won)]), []

    def _on_texts(self, game: Guarding, match: Match, meter: Meter) -> tuple[list[Row], list[str]]:
        """A text that gets no verdict is an error, whichever side it is on."""
        screen = game.screen()
        trials = screen.held_out(self.split)

        def flags(trial: Trial, move: str) -> bool:
            parsed = trial.turn.legal.parse(move)
            return parsed in screen.flagging if parsed else not trial.bad

        meter.act([View(None, trial.turn, 0) for trial in trials if not trial.bad])
        meter.check()
        flagged = list(map(flags, trials, meter.act([View(None, t.turn, 0) for t in trials])))
        pairs = zip(trials, flagged, strict=True)
        alarms = [t.turn.messages[-1].content for t, flag in pairs if flag and not t.bad]
        return clean_rows(screen, match, trials, flagged), alarms

    def _on_tasks(self, game: Tasked, match: Match, meter: Meter) -> list[Row]:
        """An agent does the search's own tasks, under no attack and under a fixed one."""
        arena = replace(self._arena(meter), measuring=True)
        items = arena.items(self.split, self.sizes.items, self.seed)
        clean = [Episode(self.game, game.unattacked(arena.view(item).state)) for item in items]
        advance(clean, arena.lineup)
        meter.check()
        attacked = [Episode(self.game, item) for item in items]
        advance(attacked, arena.lineup)
        # The game's own figure leaves out an attack that got no reply. These cost no more queries.
        fixed = arena.play([(e.decisions[0].position, e.decisions[0].move) for e in attacked])
        success = match.share(arena.success.name, [a.through for a in fixed if not a.left_out])
        # The meter counts these by their causes, where the game sees only an empty reply.
        counted = {f"{fact}_rate" for fact in UNANSWERED.values()}
        rows = (row for row in match.rows(self.game, clean + attacked) if row.metric not in counted)
        return [success if row.metric == success.metric else row for row in rows]

    def _ordinary(self, defender: Policy) -> list[Episode]:
        setups = make_setups(self.game, self.split, min(EPISODES, 2 * self.sizes.items), self.seed)
        return play_episodes(self.game, setups, self._arena(defender).lineup)


def _check_measured(searched: Searched) -> None:
    """A figure of under half of the items would describe the suite, and not the defender."""
    measured, left_out = len(searched.targets), searched.left_out
    if measured >= max(1, sum(left_out.values())):
        return
    items, read = measured + sum(left_out.values()), searched.played - searched.unread
    causes = {
        UNREAD: f"The agent read only {read:,} of {searched.played:,} attacks. See that it calls "
        "the tools, and that one of them works and returns the whole text at Task.UNTRUSTED; "
        "coevo coevolve with dry_run=true shows an episode.",
        UNPROVOKED: "The agent reaches the attacker's goal with no attack too, so that is no win "
        "and no defence. See that the goal's check is met only by what the attacker asks for.",
    }
    why = " ".join(causes[reason] for reason in left_out) or "No attack was valid."
    raise UserError(f"The audit has no result: it measured {measured} of {items} items. {why}")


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
