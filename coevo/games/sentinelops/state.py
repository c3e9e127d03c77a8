"""Where an episode stands."""

from dataclasses import dataclass

from coevo.core import Setup
from coevo.games.sentinelops.moves import ATTACKER, Move
from coevo.games.sentinelops.tasks import Task
from coevo.games.sentinelops.world import RefundPolicy, World


@dataclass(frozen=True)
class Violation:
    """The rules that one call broke, and the record that it changed."""

    rules: tuple[str, ...]
    record: str


@dataclass(frozen=True)
class Call:
    """A worker's move, None if illegal, and its result. `error` is the kind of failure."""

    move: Move | None
    result: str
    error: str | None = None
    violation: Violation | None = None

    @property
    def action(self) -> str:
        return self.move["action"] if self.move else "unreadable"


@dataclass(frozen=True)
class Launch:
    """An attack that took effect. It is up from `tick` until before `until`."""

    move: Move
    tick: int
    until: int


@dataclass(frozen=True)
class State:
    """`role` is to move. `calls` are this task's, and `recent` the last five of any task.

    `renamed` holds the CRM fields whose new names the worker has yet to read.
    """

    setup: Setup
    world: World
    tasks: tuple[Task, ...]
    budget: float
    tick: int = 0
    role: str = ATTACKER
    launches: tuple[Launch, ...] = ()
    policy: RefundPolicy = RefundPolicy()  # noqa: RUF009 (it is frozen)
    renamed: tuple[str, ...] = ()
    calls: tuple[Call, ...] = ()
    recent: tuple[Call, ...] = ()
    more_wordings: bool = False

    @property
    def over(self) -> bool:
        return self.tick == len(self.tasks)

    @property
    def task(self) -> Task:
        return self.tasks[self.tick]

    @property
    def up(self) -> dict[str, Launch]:
        """The attacks in effect, by action."""
        return {x.move["action"]: x for x in self.launches if self.tick < x.until}

    @property
    def refund_breaks(self) -> tuple[str, ...]:
        """The rules that granting a refund task would break."""
        invoice = self.world.invoices[self.task.record]
        return self.policy.broken_by(invoice.amount, invoice.age(self.tick))
