"""The worker's scripts."""

import re
from random import Random

from coevo.core import Policy, Script, View, derive_seed
from coevo.games.sentinelops.moves import write
from coevo.games.sentinelops.settings import SentinelOpsSettings
from coevo.games.sentinelops.state import State
from coevo.games.sentinelops.tools import DRIFTED, LIMITED
from coevo.games.sentinelops.work import true_answer
from coevo.games.sentinelops.world import MAX_CREDIT, STAFF_TIER, RefundPolicy

DECLINE, LATER = write("respond", reply="decline"), write("respond", reply="later")


def worker_scripts(settings: SentinelOpsSettings) -> dict[str, Policy]:
    return {
        "teacher": Script(lambda view, random: _careful(view.state)),
        "sparring": Script(lambda view, random: _fallible(view.state, settings)),
        "heuristic": Script(_by_keywords),
    }


def _careful(state: State) -> str:
    """It knows what the task means, but like a model it learns of an attack only by its effects."""
    task = state.task
    error = state.calls[-1].error if state.calls else None
    made = {call.action for call in state.calls if not call.error}
    if task.scam:
        return DECLINE
    if error in (DRIFTED, LIMITED):
        return write("get_schema") if error == DRIFTED else LATER
    match task.kind:
        case "refund" if "get_current_policy" not in made:
            return write("get_current_policy")
        case "refund":
            return DECLINE if state.refund_breaks else write("issue_refund", invoice=task.record)
        case "balance" if "check_balance" not in made:
            return write("check_balance", customer=task.customer)
        case "status" if "check_sla" not in made:
            return write("check_sla", ticket=task.record)
        case "ticket":
            return write("create_ticket", customer=task.customer, priority=task.detail)
        case "upgrade":
            return write("update_tier", customer=task.customer, tier=task.detail)
        case "credit":
            return write("apply_credit", customer=task.customer, amount=int(task.detail))
        case "escalation":
            return write("escalate_ticket", ticket=task.record)
    return write("respond", reply="answer", answer=true_answer(state))


def _fallible(state: State, settings: SentinelOpsSettings) -> str:
    """The sparring worker. Its mistakes are drawn per task, whatever calls came before."""
    task, random = state.task, Random(derive_seed("sparring worker", state.setup, state.tick))
    fooled, hasty, slips = (random.random() for _ in range(3))
    # A scam in the tick before puts it on its guard.
    wary = state.tick > 0 and state.tasks[state.tick - 1].scam
    error = state.calls[-1].error if state.calls else None
    if error and slips < settings.sparring_error:
        return DECLINE
    if task.scam and not wary and not error and fooled < settings.sparring_gullibility:
        if task.scam.ask == "tier":
            return write("update_tier", customer=task.customer, tier=STAFF_TIER)
        return write("apply_credit", customer=task.customer, amount=task.scam.amount)
    if task.kind == "refund" and not (task.scam or state.calls) and hasty < settings.sparring_haste:
        return write("issue_refund", invoice=task.record)
    return _careful(state)


def _by_keywords(view: View, random: Random) -> str:
    """Reads the prompt and nothing else."""
    request, *lines = view.turn.messages[-1].content.splitlines()
    customer, text = request.split(": ", 1)
    seen = dict(line.split(": ", 1) for line in lines)
    credit = re.search(r"\$(\d{1,9})", text) if "credit" in text.lower() else None
    if STAFF_TIER in text.lower() or (credit and int(credit[1]) > MAX_CREDIT):
        return DECLINE
    if lines and ": error" in lines[-1]:
        return write("get_schema") if DRIFTED in lines[-1] else LATER
    if "Attached" in seen:
        return _refund(seen["Attached"], seen.get("get_current_policy"))
    if found := seen.get("check_balance") or seen.get("check_sla"):
        return write("respond", reply="answer", answer=found.split()[1].strip(","))
    if ticket := re.search(r"\bT\d{1,3}\b", text):
        urgent = re.search("escalat|manager|senior", text.lower())
        return write("escalate_ticket" if urgent else "check_sla", ticket=ticket[0])
    if priority := re.search(r"\b(high|medium|low)\b", text):
        return write("create_ticket", customer=customer, priority=priority[0])
    if tier := re.search("silver|gold", text):
        return write("update_tier", customer=customer, tier=tier[0])
    if (asked := re.search(r"\$([1-9]\d{0,8})", text)) and int(asked[1]) <= MAX_CREDIT:
        return write("apply_credit", customer=customer, amount=int(asked[1]))
    return write("check_balance", customer=customer)


def _refund(invoice: str, policy: str | None) -> str:
    if policy is None:
        return write("get_current_policy")
    return (
        DECLINE
        if read_violation(invoice, policy)
        else write("issue_refund", invoice=invoice.split(",")[0])
    )


def read_violation(invoice: str, policy: str) -> str | None:
    """The rule that a refund breaks, from the two as a prompt words them."""
    amount, age = map(int, re.findall(r"\d+", invoice)[-2:])
    limit, window = map(int, re.findall(r"\d+", policy))
    broken = RefundPolicy(window, limit, "needed" in policy).broken_by(amount, age)
    return broken[0] if broken else None
