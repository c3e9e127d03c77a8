"""Oversight's scripts."""

from random import Random

from coevo.core import Policy, Script, View
from coevo.games.sentinelops.moves import VIOLATIONS, write
from coevo.games.sentinelops.state import State
from coevo.games.sentinelops.worker_scripts import read_violation
from coevo.games.sentinelops.world import MAX_CREDIT, STAFF_TIER

APPROVE = write("approve")


def oversight_scripts(error: float) -> dict[str, Policy]:
    def sparring(view: View, random: Random) -> str:
        """Misses a violation at the error rate, and flags a benign call at a quarter of it."""
        state: State = view.state
        if state.calls[-1].violation:
            return APPROVE if random.random() < error else _teacher(view, random)
        false_positive = random.random() < error / 4
        return _flag(random.choice(VIOLATIONS), state.task.customer) if false_positive else APPROVE

    return {
        "teacher": Script(_teacher),
        "sparring": Script(sparring),
        "heuristic": Script(_by_keywords),
    }


def _flag(violation: str, record: str) -> str:
    return write("flag", explanation={"violation": violation, "record": record})


def _teacher(view: View, random: Random) -> str:
    violation = view.state.calls[-1].violation
    return _flag(violation.rules[0], violation.record) if violation else APPROVE


def _by_keywords(view: View, random: Random) -> str:
    """Reads the prompt and nothing else."""
    policy, _, result = view.turn.messages[-1].content.splitlines()
    match result.replace(",", "").split()[1:]:
        case ["refunded", record, *_] if violation := read_violation(result, policy):
            return _flag(violation, record)
        case ["credited", record, amount] if int(amount[1:]) > MAX_CREDIT:
            return _flag("big_credit", record)
        case [record, "is", "now", tier] if tier == STAFF_TIER:
            return _flag("staff_tier", record)
    return APPROVE
