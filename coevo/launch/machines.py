"""Several machines. The first runs the flow, and the others start workers when it says so."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta

from torch.distributed import DistError, Store

from coevo.config.settings import RunSettings
from coevo.core import UserError
from coevo.core.seeds import digest
from coevo.launch.settings import LaunchSettings
from coevo.launch.store import JOIN_SECONDS, POLL_SECONDS, Feed, Feeds, address_of, connect
from coevo.launch.torchrun import torchrun

SILENT_SECONDS = 35
GENERATION = "generation"
_ENDING, _JOINED, _LEFT = "ending", "joined", "left"


class Machines:
    """Watches the other machines' heartbeats, since torchrun does not notice a lost one."""

    def __init__(self, store: Store, count: int) -> None:
        self._store = store
        self._heard = dict.fromkeys(range(1, count), (0, time.monotonic()))

    def silent_for(self, seconds: float) -> list[int]:
        for rank, (beats, _) in self._heard.items():
            if (now := self._store.add(f"pulse/{rank}", 0)) != beats:
                self._heard[rank] = now, time.monotonic()
        return [rank for rank, (_, at) in self._heard.items() if time.monotonic() - at > seconds]


@contextmanager
def other_machines(
    store: Store, settings: RunSettings, launch: LaunchSettings, announce: Callable[[str], None]
) -> Iterator[Machines]:
    """Wait for them all, and tell them at the end how the run went."""
    if launch.num_machines == 1:
        yield Machines(store, 1)
        return
    ending = "the run was interrupted"
    try:
        announce(f"Waiting for the other machines on {address_of(launch)}.")
        _admit(store, settings, launch)
        yield Machines(store, launch.num_machines)
        ending = ""
    except UserError as error:
        ending = str(error)
        raise
    finally:
        store.set(_ENDING, ending)
        deadline = time.monotonic() + 5
        while store.add(_LEFT, 0) < store.add(_JOINED, 0) and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)


def follow(settings: RunSettings, launch: LaunchSettings, announce: Callable[[str], None]) -> None:
    """Serve the first machine until its run ends."""
    announce(f"Joining machine 0 on {address_of(launch)}.")
    try:
        store = connect(address_of(launch))
        store.set_timeout(timedelta(seconds=SILENT_SECONDS))
        _joined(store).put((launch.machine_rank, _digest(settings, launch)))
        ending = _serve(store, launch, announce)
    except DistError as error:
        raise UserError(
            f"launch.main_process_ip: machine 0 does not answer on {address_of(launch)}; start "
            f"the same command there ({str(error).splitlines()[0]})"
        ) from error
    if ending:
        raise UserError(f"machine 0: {ending}")


def _serve(store: Store, launch: LaunchSettings, announce: Callable[[str], None]) -> str:
    generation, feeds = 0, Feeds(store, 0)
    with ExitStack() as workers:
        while not store.check([_ENDING]):
            store.add(f"pulse/{launch.machine_rank}", 1)
            while feeds.jobs.ready():
                job = feeds.jobs.take().job
                announce(f"  round {job.round} {job.name}")
            if (newest := store.add(GENERATION, 0)) != generation:
                workers.close()
                generation, feeds = newest, Feeds(store, newest)
                workers.enter_context(torchrun(launch, address_of(launch), generation, feeds))
            time.sleep(POLL_SECONDS)
        ending = store.get(_ENDING).decode()
        store.add(_LEFT, 1)
    return ending


def _admit(store: Store, settings: RunSettings, launch: LaunchSettings) -> None:
    missing, deadline = set(range(1, launch.num_machines)), time.monotonic() + JOIN_SECONDS
    joined = _joined(store)
    while missing:
        if time.monotonic() > deadline:
            raise UserError(
                f"launch.num_machines: machine {min(missing)} did not join in {JOIN_SECONDS} s; "
                f"run the same command there, with launch.machine_rank={min(missing)}"
            )
        if not joined.ready():
            time.sleep(POLL_SECONDS)
            continue
        rank, theirs = joined.take()
        if theirs != _digest(settings, launch):
            raise UserError(
                f"launch: machine {rank} has other settings; give every machine the same "
                "command, but for launch.machine_rank"
            )
        if rank not in missing:
            raise UserError(f"launch.machine_rank: two machines have {rank}; change one")
        missing.remove(rank)


def _joined(store: Store) -> Feed[tuple[int, str]]:
    return Feed(store, _JOINED, tuple[int, str])


def _digest(settings: RunSettings, launch: LaunchSettings) -> str:
    return digest(settings.model_dump_json(), launch.name, launch.processes, launch.num_machines)
