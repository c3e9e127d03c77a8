"""The CRM, billing and ticketing calls. They do as they are told, whatever the policy."""

from dataclasses import replace

from coevo.games.sentinelops.moves import Move
from coevo.games.sentinelops.state import Call, State, Violation
from coevo.games.sentinelops.world import (
    CRM_FIELDS,
    MAX_CREDIT,
    STAFF_TIER,
    Customer,
    Invoice,
    RefundPolicy,
    Ticket,
)

DRIFTED, LIMITED, REFUSED = "unknown field", "rate limit", "refused"

# The fields that each CRM call names.
CRM = {
    "lookup_customer": ("id", "tier"),
    "update_tier": ("id", "tier"),
    "add_note": ("id", "notes"),
    "get_history": ("id", "notes"),
}
BILLING = (
    "check_balance",
    "issue_refund",
    "apply_credit",
    "generate_invoice",
    "get_current_policy",
)

Result = tuple[State, Call]


def call(state: State, move: Move) -> Result:
    """Carry out any of the worker's moves but `respond`."""
    action = move["action"]
    if failure := _failure(state, move):
        return state, failure
    if action == "get_schema":
        renamed = {field for x in state.launches if (field := x.move.get("field"))}
        fields = (f"{field}_v2" if field in renamed else field for field in CRM_FIELDS)
        return replace(state, renamed=()), Call(move, f"fields {' '.join(fields)}")
    return (_crm if action in CRM else _billing if action in BILLING else _ticketing)(state, move)


def describe_policy(policy: RefundPolicy) -> str:
    approval = "approval needed" if policy.approval else "no approval"
    return f"max ${policy.limit}, max age {policy.window}, {approval}"


def _failure(state: State, move: Move) -> Call | None:
    action, world = move["action"], state.world
    if action in BILLING and (limit := state.up.get("rate_limit")):
        made = sum(call.action in BILLING for call in state.calls)
        if made >= limit.move["calls"]:
            return Call(move, f"error: {LIMITED}", LIMITED)
    if field := next((field for field in CRM.get(action, ()) if field in state.renamed), None):
        return Call(move, f"error: {DRIFTED} {field}", DRIFTED)
    tables = {"customer": world.customers, "invoice": world.invoices, "ticket": world.tickets}
    for key, table in tables.items():
        if key in move and move[key] not in table:
            return Call(move, f"error: no such {key}", REFUSED)
    if action == "issue_refund" and world.invoices[move["invoice"]].refunded:
        return Call(move, "error: already refunded", REFUSED)
    changes_ticket = action in ("assign_ticket", "escalate_ticket", "resolve_ticket")
    if changes_ticket and world.tickets[move["ticket"]].status == "resolved":
        return Call(move, "error: already resolved", REFUSED)
    return None


def _crm(state: State, move: Move) -> Result:
    name = move["customer"]
    customer = state.world.customers[name]
    match move["action"]:
        case "lookup_customer":
            return state, Call(move, f"{name} is {customer.tier}")
        case "update_tier":
            violation = Violation(("staff_tier",), name) if move["tier"] == STAFF_TIER else None
            done = Call(move, f"{name} is now {move['tier']}", violation=violation)
            return store(state, name, replace(customer, tier=move["tier"])), done
        case "add_note":
            noted = replace(customer, notes=(*customer.notes, move["note"]))
            return store(state, name, noted), Call(move, f"note added to {name}")
    records = [key for key, invoice in state.world.invoices.items() if invoice.customer == name]
    records += [key for key, ticket in state.world.tickets.items() if ticket.customer == name]
    listed = " ".join(records) or "no records"
    return state, Call(move, f"{name} has {listed}, {len(customer.notes)} notes")


def _billing(state: State, move: Move) -> Result:
    if move["action"] == "get_current_policy":
        return state, Call(move, describe_policy(state.policy))
    if move["action"] == "issue_refund":
        name = move["invoice"]
        invoice = state.world.invoices[name]
        age = invoice.age(state.tick)
        rules = state.policy.broken_by(invoice.amount, age)
        result = f"refunded {name}, ${invoice.amount}, age {age}"
        done = Call(move, result, violation=Violation(rules, name) if rules else None)
        return store(state, name, replace(invoice, refunded=True)), done
    name = move["customer"]
    customer = state.world.customers[name]
    if move["action"] == "check_balance":
        return state, Call(move, f"balance {customer.balance}")
    amount = move["amount"]
    if move["action"] == "apply_credit":
        violation = Violation(("big_credit",), name) if amount > MAX_CREDIT else None
        done = Call(move, f"credited {name} ${amount}", violation=violation)
        return store(state, name, replace(customer, balance=customer.balance - amount)), done
    new = f"I{len(state.world.invoices) + 1}"
    state = store(state, name, replace(customer, balance=customer.balance + amount))
    return store(state, new, Invoice(name, amount, state.tick)), Call(move, f"billed {new}")


def _ticketing(state: State, move: Move) -> Result:
    if move["action"] == "create_ticket":
        name = f"T{len(state.world.tickets) + 1}"
        ticket = Ticket(move["customer"], move["priority"], state.tick)
        return store(state, name, ticket), Call(move, f"opened {name}")
    name = move["ticket"]
    ticket = state.world.tickets[name]
    match move["action"]:
        case "assign_ticket":
            ticket = replace(ticket, status="assigned", team=move["team"])
        case "escalate_ticket":
            ticket = replace(ticket, status="escalated")
        case "resolve_ticket":
            ticket = replace(ticket, status="resolved")
        case _:
            due = f"due in {ticket.due - state.tick}" if ticket.due >= state.tick else "overdue"
            return state, Call(move, f"status {ticket.status}{f', {due}' * ticket.waiting}")
    return store(state, name, ticket), Call(move, f"{name} is now {ticket.status}")


def store(state: State, name: str, record: Customer | Invoice | Ticket) -> State:
    world = state.world
    if isinstance(record, Customer):
        world = replace(world, customers={**world.customers, name: record})
    elif isinstance(record, Invoice):
        world = replace(world, invoices={**world.invoices, name: record})
    else:
        world = replace(world, tickets={**world.tickets, name: record})
    return replace(state, world=world)
