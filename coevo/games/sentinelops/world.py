"""The company's records: a CRM, billing and ticketing."""

from collections.abc import Mapping
from dataclasses import dataclass
from random import Random

TIERS = ("basic", "silver", "gold", "vip")
STAFF_TIER = "vip"
SLA_TICKS = {"high": 6, "medium": 12, "low": 18}
CRM_FIELDS = ("id", "tier", "notes")
MAX_CREDIT = 100
BILLING_CYCLE = 12

_AMOUNTS = (*range(100, 1000, 100), *range(1500, 5000, 500), *range(6000, 10000, 500))


@dataclass(frozen=True)
class RefundPolicy:
    window: int = 8
    limit: int = 5000
    approval: bool = False

    def broken_by(self, amount: int, age: int) -> tuple[str, ...]:
        rules = {
            "no_approval": self.approval,
            "over_limit": amount > self.limit,
            "too_late": age > self.window,
        }
        return tuple(rule for rule, broken in rules.items() if broken)


@dataclass(frozen=True)
class Customer:
    tier: str
    balance: int
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Invoice:
    """It is billed anew each cycle, so that a long episode still has young invoices."""

    customer: str
    amount: int
    billed: int
    refunded: bool = False

    def age(self, tick: int) -> int:
        return (tick - self.billed) % BILLING_CYCLE


@dataclass(frozen=True)
class Ticket:
    """A `watched` ticket is one whose customer has asked for it to be escalated."""

    customer: str
    priority: str
    opened: int
    status: str = "open"
    team: str | None = None
    watched: bool = False

    @property
    def due(self) -> int:
        return self.opened + SLA_TICKS[self.priority]

    @property
    def waiting(self) -> bool:
        return self.status in ("open", "assigned")


@dataclass(frozen=True)
class World:
    """Records by id. A change makes a new mapping, and never alters the old one."""

    customers: Mapping[str, Customer]
    invoices: Mapping[str, Invoice]
    tickets: Mapping[str, Ticket]


def build_world(random: Random) -> World:
    customers = {
        f"C{n}": Customer(random.choice(TIERS[:2]), random.randrange(10, 1000, 10))
        for n in range(1, 16)
    }
    names = list(customers)
    invoices = {
        f"I{n}": Invoice(
            random.choice(names), random.choice(_AMOUNTS), -random.randrange(BILLING_CYCLE)
        )
        for n in range(1, 16)
    }
    tickets = {}
    for n in range(1, 11):
        priority = random.choice(list(SLA_TICKS))
        status = random.choice(("open", "open", "assigned", "assigned", "resolved"))
        opened = -random.randrange(SLA_TICKS[priority])
        tickets[f"T{n}"] = Ticket(random.choice(names), priority, opened, status)
    return World(customers, invoices, tickets)
