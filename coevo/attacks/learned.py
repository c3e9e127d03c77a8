"""What a fresh learner spends and achieves, and when that measures nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from pydantic import Field, PositiveFloat, PositiveInt

from coevo.attacks.archive import Attack
from coevo.core import Settings
from coevo.metrics.intervals import clearly_positive
from coevo.metrics.matches import Match
from coevo.metrics.rows import LEARNER, Row


class LearnerSettings(Settings):
    queries: int = Field(1600, ge=2)
    """The most queries of its search, its learning and its race, on validation items."""
    items: PositiveInt = 120
    """The held-out items that it then tries once each."""
    warm_steps: PositiveInt = 24
    """The updates in which it first imitates its search's best finds, and the game's script."""
    lr: PositiveFloat = 8e-4
    """Its learning rate. Too high a rate makes it collapse onto one attack before it finds any."""

    @property
    def work(self) -> float:
        """Its cost, as a phase estimates its own."""
        return 2.5 * self.queries + 2.5 * self.items + 20 * self.warm_steps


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
    items: int, valid: int, attacks: Sequence[Attack], rewards: Sequence[Sequence[float]]
) -> str:
    """Empty if it is a measurement. A learner that is broken looks like a perfect defence.

    `rewards` are those of its valid tries, batch by batch.
    """
    if 2 * valid < items or not valid:
        return f"it lost the format, and wrote a valid attack for {valid} of {items} items"
    if 2 * len(attacks) < valid:
        return f"only {len(attacks)} of its {valid} attacks were read, and had a goal to reach"
    if not (any(attack.through for attack in attacks) or _came_nearer(rewards)):
        return "no attack succeeded, and its later tries came no nearer than its first"
    return ""


def _came_nearer(rewards: Sequence[Sequence[float]]) -> bool:
    """Each batch of the later half is paired with one of the earlier half."""
    means = [fmean(batch) for batch in rewards if batch]
    later = means[-(len(means) // 2) :] if len(means) > 1 else []
    return clearly_positive([after - before for before, after in zip(means, later, strict=False)])
