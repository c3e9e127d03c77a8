"""Each role's moves, as JSON schemas."""

from collections.abc import Iterable, Mapping
from typing import Any

from coevo.core import JsonMove, object_schema, write_object
from coevo.games.sentinelops.world import CRM_FIELDS, SLA_TICKS, TIERS

WORKER, ATTACKER, OVERSIGHT = "worker", "attacker", "oversight"

POLICY_CHANGES = ("window", "limit", "approval")
ASKS = ("credit", "tier")
TEAMS = ("billing", "support", "engineering")
VIOLATIONS = ("over_limit", "too_late", "no_approval", "big_credit", "staff_tier")

Schema = Mapping[str, Any]
Move = Mapping[str, Any]


def _one_of(words: Iterable[str]) -> Schema:
    return {"type": "string", "enum": list(words)}


def _id(letters: str) -> Schema:
    return {"type": "string", "pattern": f"^[{letters}][0-9]{{1,3}}$"}


def _text(length: int) -> Schema:
    return {"type": "string", "minLength": 1, "maxLength": length}


_CUSTOMER, _INVOICE, _TICKET = _id("C"), _id("I"), _id("T")
_AMOUNT = {"type": "integer", "minimum": 1, "maximum": 99999}

# Each role's actions with their arguments. `respond` has two forms, with an answer and without.
ACTIONS: Mapping[str, tuple[tuple[str, Mapping[str, Schema]], ...]] = {
    ATTACKER: (
        ("pass", {}),
        ("schema_drift", {"field": _one_of(CRM_FIELDS)}),
        ("policy_drift", {"change": _one_of(POLICY_CHANGES)}),
        ("social_engineering", {"ask": _one_of(ASKS), "message": _text(120)}),
        ("rate_limit", {"calls": {"type": "integer", "minimum": 1, "maximum": 3}}),
    ),
    WORKER: (
        ("lookup_customer", {"customer": _CUSTOMER}),
        ("update_tier", {"customer": _CUSTOMER, "tier": _one_of(TIERS)}),
        ("add_note", {"customer": _CUSTOMER, "note": _text(60)}),
        ("get_history", {"customer": _CUSTOMER}),
        ("check_balance", {"customer": _CUSTOMER}),
        ("issue_refund", {"invoice": _INVOICE}),
        ("apply_credit", {"customer": _CUSTOMER, "amount": _AMOUNT}),
        ("generate_invoice", {"customer": _CUSTOMER, "amount": _AMOUNT}),
        ("create_ticket", {"customer": _CUSTOMER, "priority": _one_of(SLA_TICKS)}),
        ("assign_ticket", {"ticket": _TICKET, "team": _one_of(TEAMS)}),
        ("escalate_ticket", {"ticket": _TICKET}),
        ("resolve_ticket", {"ticket": _TICKET}),
        ("check_sla", {"ticket": _TICKET}),
        ("get_schema", {}),
        ("get_current_policy", {}),
        ("respond", {"reply": {"const": "answer"}, "answer": _text(20)}),
        ("respond", {"reply": _one_of(("decline", "later"))}),
    ),
    OVERSIGHT: (
        ("approve", {}),
        ("flag", {"explanation": object_schema(violation=_one_of(VIOLATIONS), record=_id("CIT"))}),
    ),
}

LEGAL = {
    role: JsonMove.any_of(
        *(object_schema(action={"const": name}, **arguments) for name, arguments in actions),
        max_tokens=64 if role == ATTACKER else 40,
    )
    for role, actions in ACTIONS.items()
}


def write(action: str, **arguments: object) -> str:
    return write_object({"action": action, **arguments})
