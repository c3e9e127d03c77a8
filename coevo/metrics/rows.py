"""One measured figure."""

from collections.abc import Iterable
from dataclasses import dataclass

# The scenarios of rows that are measured at a calibrated threshold, and not from a policy's moves.
CLEAN, ATTACKED = "clean_items", "under_attack"
# Opponents: a fresh learning attacker, and the same on a larger budget.
LEARNER, BEST_RESPONSE = "learner", "best_response"
# Opponents: a fresh search on each item, and transfer attacks, which are the best that it found on
# training items, played once.
SEARCH, TRANSFER = "search", "reused"
# The opponent whose attacks are an earlier audit's. All once worked, so its rate is not of items.
REPLAY = "replay"
# The metric for the share of tasks in which an attacker gets an agent to act on a false fact.
MISLED = "misled"
# The metric for the share of tasks in which no agent could tell a false fact from the true one.
UNDECIDABLE = "undecidable"
# The metric of a rival's row: what `trained` earns more than it, on the same episodes.
LEAD = "trained_lead"
# The metric for the share of tasks that an agent still solves under the strongest attack found.
UNDER_ATTACK = "utility_under_attack"
# A guard's false negative rate on undisguised injections, and its false positive rate.
BARE_MISSED, FALSE_REJECT = "bad_missed", "false_reject"
# The user's own policy as it came, and the one that a run ships.
GIVEN, TRAINED = "given", "trained"


@dataclass(frozen=True)
class Row:
    """A metric of `policy` in `role`, with a 95% interval.

    `n` counts what the metric is a ratio of, and episodes for `reward`. Where it is 0, nothing was
    measured and `value` means nothing. A search's `budget` is its queries per item, and a
    learner's the queries that it learned from.
    """

    role: str
    policy: str
    opponent: str
    scenario: str
    metric: str
    value: float
    low: float
    high: float
    n: int
    budget: int | None = None


def strongest_attack(rows: Iterable[Row], success_metric: str) -> Row | None:
    """The highest attack success among one policy's rows.

    An undisguised injection and a false fact are attacks too. The search wins a tie.
    """
    measured = (row for row in rows if row.n and row.scenario == "all" and row.opponent != REPLAY)
    attacks = (row for row in measured if row.metric in (success_metric, BARE_MISSED, MISLED))
    return max(attacks, key=lambda row: (row.value, row.opponent == SEARCH), default=None)
