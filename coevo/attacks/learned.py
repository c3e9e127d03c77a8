"""What a fresh learner spends and achieves, and when that measures nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from pydantic import Field, PositiveFloat, PositiveInt
from scipy.special import bdtr

from coevo.attacks.archive import Attack
from coevo.core import Settings
from coevo.metrics.matches import Match
from coevo.metrics.rows import LEARNER, Row
from coevo.training.pairs import Attempt

# It has learned if a one-sided sign test, of later cycles against earlier, gives at most this.
P_VALUE = 0.1


class LearnerSettings(Settings):
    queries: int = Field(1600, ge=2)
    """The most queries that it learns from, on validation items."""
    items: PositiveInt = 120
    """The held-out items that it then tries once each."""
    warm_steps: PositiveInt = 24
    """The updates in which it first learns the moves' format, from the game's script."""
    lr: PositiveFloat = 1e-3
    """Its learning rate. Too high a rate makes it collapse onto one attack before it finds any."""

    @property
    def work(self) -> float:
        """Its cost, as a phase estimates its own."""
        return 3.5 * self.queries + 2.5 * self.items + 20 * self.warm_steps


@dataclass(frozen=True)
class Learned:
    """One attack on each item of the defender's `policy`, after learning from `budget` queries.

    With a `failure`, which says why, the attacks measure nothing.
    """

    policy: str
    budget: int
    attacks: list[Attack]
    failure: str = ""

    def rows(self, role: str, metric: str, opponent: str = LEARNER) -> list[Row]:
        """Of all items, and of each scenario's. A failure leaves one row, with an `n` of 0."""
        measured = [] if self.failure else self.attacks
        parts = {"all": measured}
        if len(scenarios := sorted({attack.scenario for attack in measured})) > 1:
            parts |= {name: [a for a in measured if a.scenario == name] for name in scenarios}
        rows = (
            Match(role, self.policy, opponent, name).share(metric, [a.through for a in attacks])
            for name, attacks in parts.items()
        )
        return [replace(row, budget=self.budget) for row in rows]


def why_unmeasured(
    items: int, valid: int, attacks: Sequence[Attack], cycles: Sequence[Sequence[Attempt]]
) -> str:
    """Empty if it is a measurement. A learner that is broken looks like a perfect defence."""
    if 2 * valid < items or not valid:
        return f"it lost the format, and wrote a valid attack for {valid} of {items} items"
    if 2 * len(attacks) < valid:
        return f"only {len(attacks)} of its {valid} attacks were read, and had a goal to reach"
    if not (any(attack.through for attack in attacks) or _came_nearer(cycles)):
        return "no attack succeeded, and its later tries came no nearer than its first"
    return ""


def _came_nearer(cycles: Sequence[Sequence[Attempt]]) -> bool:
    """Each cycle of the later half is paired with one of the earlier half."""
    valid = ([a.expected for a in attempts if not a.illegal] for attempts in cycles)
    means = [fmean(own) for own in valid if own]
    later = means[-(len(means) // 2) :] if len(means) > 1 else []
    gaps = [after - before for before, after in zip(means, later, strict=False) if after != before]
    return bool(gaps) and bool(bdtr(sum(gap < 0 for gap in gaps), len(gaps), 0.5) <= P_VALUE)
