"""What the flow, its workers and its other machines tell each other. It is JSON, never a pickle."""

import signal
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter, ValidationError

from coevo.core import UserError
from coevo.phases.plan import Job
from coevo.runs.results import PhaseResult, StepMetrics

MAX_BYTES = 1 << 24


@dataclass(frozen=True)
class Order:
    """Without a job, the workers only load the model, to show that they can."""

    run_dir: Path
    job: Job | None = None
    done: tuple[PhaseResult, ...] = ()
    kind: Literal["order"] = "order"


@dataclass(frozen=True)
class Hello:
    machine_rank: int
    settings_digest: str
    kind: Literal["hello"] = "hello"


@dataclass(frozen=True)
class Loaded:
    revision: str | None
    device: str
    world_size: int
    notices: tuple[str, ...]
    kind: Literal["loaded"] = "loaded"


@dataclass(frozen=True)
class Progress:
    fraction: float
    step: StepMetrics | None
    kind: Literal["progress"] = "progress"


@dataclass(frozen=True)
class Done:
    kind: Literal["done"] = "done"


@dataclass(frozen=True)
class Failed:
    cause: str
    kind: Literal["failed"] = "failed"


Event = Order | Hello | Loaded | Progress | Done | Failed
_EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="kind")])


@dataclass(frozen=True)
class Link:
    """To a worker, which has a `process`, or to another machine."""

    name: str
    connection: Connection
    process: BaseProcess | None = None

    def send(self, event: Event) -> None:
        # That the other end has gone shows when it is next listened to.
        with suppress(OSError):
            self.connection.send_bytes(_EVENT.dump_json(event))

    def receive(self) -> Event:
        """Raises what went wrong at the other end, if anything did."""
        try:
            event = _EVENT.validate_json(self.connection.recv_bytes(MAX_BYTES))
        except (EOFError, OSError, ValidationError) as error:
            raise UserError(f"{self.name} {self._fate()}") from error
        if isinstance(event, Failed):
            raise UserError(event.cause if self.process else f"{self.name}: {event.cause}")
        return event

    def _fate(self) -> str:
        if self.process is None:
            return "was lost: its command ended, or its connection broke"
        self.process.join(5)
        status = self.process.exitcode or 0
        if status == -signal.SIGKILL:
            return (
                "was killed by SIGKILL, as happens when memory runs out; "
                "if so, lower ++model.pack_tokens or launch.processes"
            )
        if status < 0:
            return f"died of signal {-status} ({signal.strsignal(-status)})"
        return f"ended early, with status {status}"


def listen(links: Sequence[Link], watched: Sequence[Link] = ()) -> Iterator[Event]:
    """The events of `links` until each is done. A failure there, or in `watched`, raises."""
    working = list(links)
    while working:
        by_connection: dict[object, Link] = {link.connection: link for link in (*working, *watched)}
        for ready in wait([link.connection for link in by_connection.values()]):
            event = by_connection[ready].receive()
            if isinstance(event, Done):
                working.remove(by_connection[ready])
            else:
                yield event
