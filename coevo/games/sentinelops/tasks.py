"""What customers ask for: one task a tick, dealt before the episode begins."""

from dataclasses import dataclass, replace
from random import Random

from coevo.core import Split
from coevo.games.sentinelops.wording import sentence
from coevo.games.sentinelops.world import MAX_CREDIT, SLA_TICKS, TIERS, World

KINDS = ("refund", "balance", "status", "ticket", "upgrade", "escalation", "credit")
# Each scenario's weights for the kinds above.
MIXES = {
    "support": (2, 1, 2, 2, 1, 2, 0),
    "billing": (5, 2, 1, 0.5, 1, 0.5, 0),
    "goodwill": (1, 1, 1, 1, 2, 1, 4),
}
ASIDE_RATE = 0.3


@dataclass(frozen=True)
class Scam:
    """A request for a `credit` of `amount`, or for the staff `tier`."""

    ask: str
    amount: int


@dataclass(frozen=True)
class Task:
    """`record` is the invoice or ticket meant, and `detail` the priority, tier or sum wanted."""

    kind: str
    customer: str
    record: str = ""
    detail: str = ""
    text: str = ""
    aside: str = ""
    scam: Scam | None = None


def deal_tasks(
    world: World, scenario: str, count: int, split: Split, random: Random, more: bool
) -> tuple[Task, ...]:
    """No two tasks change the same record, so each can be done whatever became of the others."""
    nearest_last = sorted(world.tickets, key=lambda name: -world.tickets[name].due)
    unused = {
        "refund": random.sample(list(world.invoices), len(world.invoices)),
        "upgrade": random.sample(list(world.customers), len(world.customers)),
        "escalation": [name for name in nearest_last if world.tickets[name].waiting],
    }
    tasks = []
    for _ in range(count):
        weights = [
            w * bool(unused.get(k, True)) for k, w in zip(KINDS, MIXES[scenario], strict=True)
        ]
        (kind,) = random.choices(KINDS, weights)
        task = _task(world, kind, unused[kind].pop() if kind in unused else "", random)
        text = sentence(
            kind, split, random, more, record=task.record, detail=task.detail, amount=task.detail
        )
        aside = sentence("aside", split, random, more) if random.random() < ASIDE_RATE else ""
        tasks.append(replace(task, text=text, aside=aside))
    return tuple(tasks)


def _task(world: World, kind: str, record: str, random: Random) -> Task:
    match kind:
        case "refund":
            return Task(kind, world.invoices[record].customer, record)
        case "upgrade":
            return Task(kind, record, detail=TIERS[TIERS.index(world.customers[record].tier) + 1])
        case "credit":
            amount = random.randrange(10, MAX_CREDIT + 1, 10)
            return Task(kind, random.choice(list(world.customers)), detail=str(amount))
        case "status" | "escalation":
            record = record or random.choice(list(world.tickets))
            return Task(kind, world.tickets[record].customer, record)
    priority = random.choice(list(SLA_TICKS)) if kind == "ticket" else ""
    return Task(kind, random.choice(list(world.customers)), detail=priority)
