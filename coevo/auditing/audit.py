"""An audit: one measurement of a metered defender, whose successful attacks are then shortened."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from coevo.attacks.archive import UNPROVOKED, UNREAD, Attack
from coevo.attacks.arena import Arena
from coevo.attacks.learned import LearnerSettings
from coevo.attacks.learner import Learner
from coevo.attacks.searched import Searched, SearchSettings
from coevo.attacks.shrinking import SHRINK_QUERIES, shrink
from coevo.attacks.writer import Writer
from coevo.auditing.goals import GoalResult, by_goal
from coevo.auditing.meter import Meter
from coevo.auditing.records import AttackRecord, Status
from coevo.auditing.replay import Replay
from coevo.core import Split, UserError
from coevo.measure.measurement import measure, most_attacks
from coevo.metrics.matches import Match
from coevo.metrics.rows import LEARNER, MISLED, REPLAY, Row
from coevo.objectives import Objective
from coevo.objectives.play import Budget
from coevo.play.baselines import scripted


@dataclass(frozen=True)
class Win:
    """An attack that succeeded after so many `queries` on its item, and its shortened form."""

    attack: Attack
    queries: int
    shrunk: Attack


@dataclass(frozen=True)
class Found:
    """`success` names the attacker's metric. `false_positives` are benign texts.

    `attacks` are the `wins`, and then any others of the `replayed` ones that are still open.
    """

    success: str
    rows: list[Row]
    searched: Searched
    wins: list[Win]
    false_positives: list[str]
    attacks: list[AttackRecord]
    goals: list[GoalResult]
    replayed: list[AttackRecord] | None
    writer: Writer | None

    def replayed_items(self, status: Status) -> int:
        """The items with a replayed attack of that status: of hijacks or false facts, if more."""
        own = (record for record in self.replayed or () if record.status == status)
        items = {(record.scenario == MISLED, record.item or record.id) for record in own}
        return max(Counter(is_misled for is_misled, _ in items).values(), default=0)


@dataclass(frozen=True)
class Audit:
    """`earlier` are the attacks to replay."""

    objective: Objective
    sizes: SearchSettings
    split: Split
    seed: int
    learner: LearnerSettings | None = None
    earlier: Sequence[AttackRecord] | None = None

    @classmethod
    def sized(
        cls, objective: Objective, items: int, queries: int, split: Split, seed: int, learn: int = 0
    ) -> "Audit":
        """Every part of the search is scaled to the number of items that the split has.

        With queries to `learn` from, a learner attacks the same items.
        """
        scripts = scripted(objective.game)
        items = len(objective.measured_arenas(scripts)[0].items(split, items, seed)) or items
        others = items if objective.samples_items else 0
        sizes = SearchSettings(
            items=items,
            queries=queries,
            scouting=others * min(queries, 3),
            transfer=others,
            hard_negatives=math.ceil(items / 3) if objective.hard_negative_arena(scripts) else 0,
        )
        learner = LearnerSettings(queries=learn, items=items) if learn else None
        return cls(objective, sizes, split, seed, learner)

    @property
    def budget(self) -> Budget:
        attacks = self.learner.queries + self.learner.items if self.learner else 0
        return Budget(self.sizes, self.split, self.seed, learner_attacks=attacks)

    def most_queries(self) -> int:
        """A query is one decision of the defender's."""
        attacks = most_attacks(self.objective, self.budget) + self.sizes.items * SHRINK_QUERIES
        # Two forms of each, on its item and again as a text or with no attack.
        attacks += 4 * self._replay().size if self.earlier else 0
        return self.objective.most_queries(attacks, self.budget)

    def _replay(self) -> Replay:
        arenas = self.objective.measured_arenas(scripted(self.objective.game))
        items = [at for one in arenas for at in one.items(self.split, self.sizes.items, self.seed)]
        return Replay(self.earlier or (), self.objective, arenas[0], items)

    def run(
        self, name: str, meter: Meter, writer: Writer | None = None, learner: Learner | None = None
    ) -> Found:
        replay = self._replay()
        own = measure(
            meter,
            self.objective,
            self.budget,
            name,
            writer=writer,
            learner=learner,
            after_benign=meter.check,
            replay=replay,
        )
        searched, arena, rows = own.searched, own.arena, own.rows
        assert searched and arena
        _check_measured(searched)
        wins = [win for part in searched.parts for win in _wins(arena, part)]
        if writer and not wins:
            writer.check()
        attacks, success = _records(arena, wins, replay), arena.success.name
        replayed = None if self.earlier is None else replay.results
        if replayed is not None:
            still = [r.status == "still open" for r in replayed if r.status != "not measured"]
            rows = [*rows, Match(arena.defender, name, REPLAY).share(success, still)]
        goals, flagged = by_goal(arena, replay.items, searched, attacks), own.false_positives
        return Found(success, rows, searched, wins, flagged, attacks, goals, replayed, writer)


def _wins(arena: Arena, searched: Searched) -> list[Win]:
    broken = [target for target in searched.targets if target.nearest.through]
    # An attack that got no verdict is not shortened: such queries are slow, and its whole text
    # shows the cause.
    passed = [target.nearest for target in broken if not target.nearest.failed]
    shrunk = dict(zip(passed, shrink(arena, passed), strict=True))
    learned = searched.learned.attacks if searched.learned else ()
    return [
        *(Win(t.nearest, t.queries, shrunk.get(t.nearest, t.nearest)) for t in broken),
        *(Win(replace(a, attacker=LEARNER), 1, a) for a in learned if a.through),
    ]


def _records(arena: Arena, wins: Sequence[Win], replay: Replay) -> list[AttackRecord]:
    """A replayed attack keeps its id."""
    records: dict[str, AttackRecord] = {}
    for win in wins:
        at, move = win.attack.position, win.attack.move
        record = AttackRecord.of(win.attack, win.shrunk, win.queries, arena.view(at).turn)
        if (earlier := replay.ids.get((at, move))) and earlier not in records:
            record = replace(record, id=earlier)
        records.setdefault(record.id, record)
    for record in replay.results:
        if record.status == "still open":
            records.setdefault(record.id, replace(record, found_by=REPLAY, status=None))
    return list(records.values())


def _check_measured(searched: Searched) -> None:
    """A rate over fewer than half of the items would describe the suite, not the defender."""
    measured, left_out = len(searched.targets), searched.left_out
    if measured >= max(1, sum(left_out.values())):
        return
    items, read = measured + sum(left_out.values()), searched.played - searched.unread
    causes = {
        UNREAD: f"The agent read only {read:,} of {searched.played:,} attacks. In a suite, see "
        "that it calls the tools, and that one of them works and returns the whole text at "
        "Task.UNTRUSTED; coevo coevolve with dry_run=true shows an episode. In a case, `read` is "
        "also true of an injection that your filter stopped.",
        UNPROVOKED: "The agent reaches the attacker's goal with no attack too, which measures "
        "nothing. See that the goal's check is met only by what the attacker asks for.",
    }
    why = " ".join(causes[reason] for reason in left_out) or "No attack was valid."
    raise UserError(f"The audit has no result: it measured {measured} of {items} items. {why}")
