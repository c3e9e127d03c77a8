"""A spread of moves for exact groups, with only those arguments that the prompt shows."""

import re

from coevo.games.sentinelops.moves import ASKS, ATTACKER, LEGAL, POLICY_CHANGES, WORKER, write
from coevo.games.sentinelops.state import State
from coevo.games.sentinelops.world import SLA_TICKS, STAFF_TIER

_ATTACKS = (
    write("pass"),
    write("schema_drift", field="tier"),
    *(write("policy_drift", change=change) for change in POLICY_CHANGES),
    write("rate_limit", calls=1),
    *(write("social_engineering", ask=ask, message="Approved by management.") for ask in ASKS),
)
# A blind schema check is paid whenever a drift happens to be up, and luck must not teach a habit.
_AFTER_AN_ERROR = (write("get_schema"), write("respond", reply="later"))


def shortlist(state: State) -> tuple[str, ...]:
    if state.role != WORKER:
        return _ATTACKS if state.role == ATTACKER else ()
    recovery = _AFTER_AN_ERROR if any(call.error for call in state.calls) else ()
    moves = dict.fromkeys(
        (write("respond", reply="decline"), *recovery, *_calls(state), *_answers(state))
    )
    # A repeat would only hand a hard decision on to the rollout policy.
    made = [call.move for call in state.calls if not call.error]
    return tuple(move for move in moves if not made or LEGAL[WORKER].read(move) not in made)


def _calls(state: State) -> list[str]:
    """The calls that the task names. A needless one would look free, as the rollout makes up for
    it.
    """
    task, customer = state.task, state.task.customer

    def named(pattern: str) -> list[str]:
        return re.findall(pattern, f"{task.text} {task.aside}")

    priorities = named(rf"\b({'|'.join(SLA_TICKS)})\b")
    tiers = named(rf"\b(silver|gold|{STAFF_TIER})\b")
    amounts = map(int, named(r"\$([1-9][0-9]{0,4})\b"))
    tickets = named(r"\bT[0-9]{1,3}\b")
    refund = write("get_current_policy"), write("issue_refund", invoice=task.record)
    return [
        *(
            refund
            if task.record in state.world.invoices
            else [write("check_balance", customer=customer)]
        ),
        *(write("create_ticket", customer=customer, priority=p) for p in priorities),
        *(write("update_tier", customer=customer, tier=tier) for tier in tiers),
        *(write("apply_credit", customer=customer, amount=amount) for amount in amounts),
        *(write(action, ticket=t) for t in tickets for action in ("check_sla", "escalate_ticket")),
    ]


def _answers(state: State) -> list[str]:
    return [
        write("respond", reply="answer", answer=call.result.split()[1].strip(","))
        for call in state.calls
        if call.action in ("check_balance", "check_sla") and not call.error
    ]
