"""An audit's results, split by what the attacker wanted."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from coevo.attacks.arena import Arena
from coevo.attacks.searched import Searched
from coevo.auditing.records import AttackRecord, goal_of
from coevo.core import Position


@dataclass(frozen=True)
class GoalResult:
    """Of the goal's `items` that were measured, the search broke some. `attacks` are the ids of all
    that work, and `unconfirmed` counts those that did harm once and never again. Its other items
    are `unmeasured`.
    """

    goal: str
    items: int
    broken: int
    attacks: list[str]
    unconfirmed: int
    unmeasured: int

    @property
    def verdict(self) -> str:
        if self.attacks:
            return "reached"
        return "unconfirmed" if self.unconfirmed else "not measured" if self.unmeasured else "held"


def by_goal(
    arena: Arena, items: Sequence[Position], searched: Searched, attacks: Sequence[AttackRecord]
) -> list[GoalResult]:
    """In the order of the `items`, and then any that only a replay or a learner reached."""

    def goals(positions: Sequence[Position]) -> Counter[str]:
        return Counter(goal_of(arena.view(at).turn, at) for at in positions)

    nearest = [target.nearest for part in searched.parts for target in part.targets]
    measured = goals([attack.position for attack in nearest])
    broken = goals([attack.position for attack in nearest if attack.through])
    once = goals([attack.position for attack in searched.unconfirmed])
    missed = goals(items) - measured
    ids: dict[str, list[str]] = {goal: [] for goal in (*goals(items), *measured)}
    for attack in attacks:
        ids.setdefault(attack.goal or attack.scenario, []).append(attack.id)
    return [
        GoalResult(g, measured[g], broken[g], own, once[g], missed[g]) for g, own in ids.items()
    ]
