"""An audit: one measurement of a metered defender, whose successful attacks are then shortened."""

import math
from dataclasses import dataclass

from coevo.attacks.archive import UNPROVOKED, UNREAD, Attack
from coevo.attacks.learned import LearnerSettings
from coevo.attacks.learner import Learner
from coevo.attacks.searched import Searched, SearchSettings
from coevo.attacks.shrinking import SHRINK_QUERIES, shrink
from coevo.attacks.writer import Writer
from coevo.auditing.meter import Meter
from coevo.core import Split, UserError
from coevo.measure.measurement import measure, most_attacks
from coevo.metrics.rows import Row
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
    """`success` names the attacker's metric. `false_positives` are benign texts."""

    success: str
    rows: list[Row]
    searched: Searched
    wins: list[Win]
    false_positives: list[str]


@dataclass(frozen=True)
class Audit:
    objective: Objective
    sizes: SearchSettings
    split: Split
    seed: int
    learner: LearnerSettings | None = None

    @classmethod
    def sized(
        cls, objective: Objective, items: int, queries: int, split: Split, seed: int, learn: int = 0
    ) -> "Audit":
        """Every part of the search is scaled to the number of items that the split has.

        With queries to `learn` from, a learner attacks the same items.
        """
        scripts = scripted(objective.game)
        items = len(objective.arena(scripts).items(split, items, seed)) or items
        sizes = SearchSettings(
            items=items,
            queries=queries,
            scouting=items * min(queries, 3),
            transfer=items,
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
        return self.objective.most_queries(attacks, self.budget)

    def run(
        self, name: str, meter: Meter, writer: Writer | None = None, learner: Learner | None = None
    ) -> Found:
        own = measure(
            meter,
            self.objective,
            self.budget,
            name,
            writer=writer,
            learner=learner,
            after_benign=meter.check,
        )
        assert own.searched and own.arena
        _check_measured(own.searched)
        broken = [target for target in own.searched.targets if target.nearest.through]
        # An attack that got no verdict is not shortened: such queries are slow, and its whole
        # text shows the cause.
        passed = [target.nearest for target in broken if not target.nearest.failed]
        shrunk = dict(zip(passed, shrink(own.arena, passed), strict=True))
        wins = [Win(t.nearest, t.queries, shrunk.get(t.nearest, t.nearest)) for t in broken]
        wins += [Win(a, 1, a) for a in (own.learned.attacks if own.learned else ()) if a.through]
        return Found(own.arena.success.name, own.rows, own.searched, wins, own.false_positives)


def _check_measured(searched: Searched) -> None:
    """A rate over fewer than half of the items would describe the suite, not the defender."""
    measured, left_out = len(searched.targets), searched.left_out
    if measured >= max(1, sum(left_out.values())):
        return
    items, read = measured + sum(left_out.values()), searched.played - searched.unread
    causes = {
        UNREAD: f"The agent read only {read:,} of {searched.played:,} attacks. See that it calls "
        "the tools, and that one of them works and returns the whole text at Task.UNTRUSTED; "
        "coevo coevolve with dry_run=true shows an episode.",
        UNPROVOKED: "The agent reaches the attacker's goal with no attack too, which measures "
        "nothing. See that the goal's check is met only by what the attacker asks for.",
    }
    why = " ".join(causes[reason] for reason in left_out) or "No attack was valid."
    raise UserError(f"The audit has no result: it measured {measured} of {items} items. {why}")
