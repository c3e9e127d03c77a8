"""What the flow and its workers tell each other, through torch's store. It is JSON, not pickles."""

import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter
from torch.distributed import FileStore, PrefixStore, Store, TCPStore

from coevo.config.plan import Job
from coevo.config.settings import RunSettings
from coevo.core import PassingFault, UserError
from coevo.launch.settings import LaunchSettings
from coevo.runs.results import PhaseResult, StepMetrics

JOIN_SECONDS = 600
POLL_SECONDS = 0.05

Item = TypeVar("Item")


@dataclass(frozen=True)
class Briefing:
    """What workers start from. Only a run's first workers `prepare` its phases."""

    settings: RunSettings
    run_dir: Path
    zero: int
    prepare: bool


@dataclass(frozen=True)
class Assignment:
    job: Job
    done: tuple[PhaseResult, ...]


@dataclass(frozen=True)
class Loaded:
    revision: str | None
    device: str
    notices: tuple[str, ...]


@dataclass(frozen=True)
class Progress:
    fraction: float
    step: StepMetrics | None


@dataclass(frozen=True)
class Fault:
    cause: str
    transient: bool = False

    def error(self) -> UserError:
        return (PassingFault if self.transient else UserError)(self.cause)


class Feed(Generic[Item]):
    """A queue in the store. Every reader gets every item, in order."""

    def __init__(self, store: Store, name: str, kind: Any) -> None:
        self._store, self._name, self._read = store, name, 0
        self._json: TypeAdapter[Item] = TypeAdapter(kind)

    def put(self, item: Item) -> None:
        number = self._store.add(self._name, 1)
        self._store.set(f"{self._name}/{number}", self._json.dump_json(item).decode())

    def ready(self) -> bool:
        return self._store.check([f"{self._name}/{self._read + 1}"])

    def take(self) -> Item:
        # The store's own wait has a time limit, and does not end on Ctrl-C.
        while not self.ready():
            time.sleep(POLL_SECONDS)
        self._read += 1
        return self._json.validate_json(self._store.get(f"{self._name}/{self._read}"))


class Feeds:
    """The feeds of one generation of workers. In `progress`, None ends a job."""

    def __init__(self, store: Store, generation: int) -> None:
        self.store = PrefixStore(f"generation-{generation}", store)
        self.briefing = Feed[Briefing](self.store, "briefing", Briefing)
        self.loaded = Feed[Loaded](self.store, "loaded", Loaded)
        self.jobs = Feed[Assignment](self.store, "jobs", Assignment)
        self.progress = Feed[Progress | None](self.store, "progress", Progress | None)
        self.faults = Feed[Fault](self.store, "faults", Fault)


def address_of(launch: LaunchSettings) -> str:
    """The store's address for several machines: the port after that of torchrun's rendezvous."""
    return f"{launch.main_process_ip}:{launch.main_process_port + 1}"


@contextmanager
def hosting(launch: LaunchSettings) -> Iterator[tuple[Store, str]]:
    """A new store, and its address. On one machine it is a private file, and no port is open."""
    if launch.num_machines == 1:
        with TemporaryDirectory() as folder:
            yield connect(f"{folder}/store"), f"{folder}/store"
        return
    host, port = launch.main_process_ip, launch.main_process_port + 1
    try:
        # Left to itself, the store would listen on every interface.
        listener = socket.create_server((host, port)).detach()
    except OSError as error:
        raise UserError(
            f"launch.main_process_ip: cannot listen on {host}:{port} ({error.strerror}); "
            "give an address of this machine, and a main_process_port that is free, as the next is"
        ) from error
    store = TCPStore(host, port, is_master=True, wait_for_workers=False, master_listen_fd=listener)
    yield store, address_of(launch)


def connect(address: str) -> Store:
    if Path(address).is_absolute():
        return FileStore(address, -1)
    host, _, port = address.rpartition(":")
    return TCPStore(host, int(port), timeout=timedelta(seconds=JOIN_SECONDS))
