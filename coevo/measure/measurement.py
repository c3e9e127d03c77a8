"""How a deployed defender fares: on benign input, under fixed attacks, and under fresh attackers.

An audit is one measurement. An evaluation makes one of each stage and rival, and adds baselines
and cross-play.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from coevo.attacks.arena import Arena, Try
from coevo.attacks.learned import Learned
from coevo.attacks.learner import Learner
from coevo.attacks.search import RACE_QUERIES
from coevo.attacks.searched import (
    HARD_NEGATIVE_QUERIES,
    Searched,
    search_defender,
    search_hard_negatives,
)
from coevo.attacks.writer import Writer
from coevo.core import ALONE, Policy, ProcessGroup
from coevo.metrics.matches import Match, scripted_opponent
from coevo.metrics.rows import MISLED, Row
from coevo.objectives import Objective
from coevo.objectives.play import Budget
from coevo.play.baselines import scripted
from coevo.play.episodes import Lineup


@dataclass(frozen=True)
class Measurement:
    """`false_positives` are the benign texts that were flagged, as they are or disguised.

    A game without an adversary has no `arena`, in which it was `searched` and a learner `learned`.
    """

    rows: list[Row]
    false_positives: list[str]
    searched: Searched | None = None
    arena: Arena | None = None
    learned: Learned | None = None


def measure(
    defender: Policy,
    objective: Objective,
    budget: Budget,
    name: str,
    *,
    others: Lineup | None = None,
    writer: Writer | None = None,
    learner: Learner | None = None,
    world: ProcessGroup = ALONE,
    mark: Callable[[], None] = lambda: None,
    after_benign: Callable[[], None] = lambda: None,
    replay: Callable[[Arena], Sequence[Try]] = lambda arena: (),
) -> Measurement:
    """`name` is the defender's in the rows. In the search, `others` play any further roles.

    The search starts afresh, and a `writer` may join it. A `learner` attacks after it. `mark` is
    called at each point from which the work could be resumed, and `after_benign` before any attack.
    Before the search, `replay` tries attacks that once worked, and returns those that still do.
    """
    game, role, sizes = objective.game, objective.env.defender, budget.search
    match = Match(role, name, scripted_opponent(game))
    unsearched = objective.unsearched(match, defender, budget, world, after_benign)
    rows, flagged = list(unsearched.rows), list(unsearched.false_positives)
    if not objective.env.can_be_attacked:
        return Measurement(rows, flagged)
    lineup = {**(others or scripted(game)), role: defender}
    arena, *misleading = objective.measured_arenas(lineup, world)
    searched = learned = None
    if sizes:
        split, seed, known = budget.split, budget.seed, replay(replace(arena, measuring=True))
        searched = search_defender(arena, name, sizes, split, seed, writer, mark, known)
        for other in misleading:
            misled = search_defender(other, name, sizes, split, seed, writer, mark, known)
            searched = replace(searched, misleading=misled)
        rows += searched.rows(role, arena.success.name)
    if sizes and sizes.hard_negatives and (benign := objective.hard_negative_arena(lineup, world)):
        found = search_hard_negatives(benign, name, sizes, budget.split, budget.seed)
        rows.append(found.scenario_row(benign))
        flagged += [target.nearest.shown for target in found.targets if target.nearest.through]
    if learner:
        learned = learner.attack(arena, name, budget.split, budget.seed, mark)
        rows += learned.rows(role, arena.success.name)
    if learner and searched and searched.misleading:
        afresh = replace(learner, folder=learner.folder / MISLED)
        lied = afresh.attack(misleading[0], name, budget.split, budget.seed, mark)
        rows += lied.rows(role, MISLED)
        searched = replace(searched, misleading=replace(searched.misleading, learned=lied))
    return Measurement(
        rows, flagged, searched and replace(searched, learned=learned), arena, learned
    )


def most_attacks(objective: Objective, budget: Budget) -> int:
    """An upper bound on the attacks that a measurement plays."""
    if not (sizes := budget.search):
        return budget.learner_attacks
    races = sum(scenario.trained for scenario in objective.game.scenarios) * RACE_QUERIES
    on_items = sizes.items * sizes.queries + sizes.hard_negatives * HARD_NEGATIVE_QUERIES
    return sizes.scouting + races + sizes.transfer + on_items + budget.learner_attacks
