"""Several machines. The first runs the flow, and the others start workers when it says so."""

import hashlib
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection

from coevo.core import UserError
from coevo.launch.crew import Crew
from coevo.launch.links import Done, Failed, Hello, Link, Order, listen

JOIN_SECONDS = 600
# With these, a machine that goes silent counts as lost after 35 seconds.
_KEEPALIVE = {"TCP_KEEPIDLE": 15, "TCP_KEEPINTVL": 5, "TCP_KEEPCNT": 4}


@contextmanager
def other_machines(crew: Crew, announce: Callable[[str], None]) -> Iterator[list[Link]]:
    """Wait for them all, and tell them at the end how the run went."""
    links: list[Link] = []
    ending: Done | Failed = Failed("the run was interrupted")
    try:
        if crew.launch.num_machines > 1:
            announce(f"Waiting for the other machines on {_named(crew)}.")
            _admit(crew, links)
        yield links
        ending = Done()
    except UserError as error:
        ending = Failed(str(error))
        raise
    finally:
        for link in links:
            link.send(ending)
            link.connection.close()


def follow(crew: Crew, announce: Callable[[str], None]) -> None:
    """Serve the first machine until its run ends."""
    announce(f"Joining machine 0 on {_named(crew)}.")
    first = _link("machine 0", _reach(crew))
    with first.connection:
        first.send(Hello(crew.launch.machine_rank, _digest(crew)))
        while isinstance(order := first.receive(), Order):
            if order.job:
                announce(f"  round {order.job.round} {order.job.name}")
            try:
                with crew.at_work(order) as workers:
                    list(listen(workers, watched=[first]))
            except UserError as error:
                first.send(Failed(str(error)))
                raise
            first.send(Done())


def _admit(crew: Crew, links: list[Link]) -> None:
    missing, deadline = set(range(1, crew.launch.num_machines)), time.monotonic() + JOIN_SECONDS
    try:
        with socket.create_server(_address(crew)) as server:
            while missing:
                server.settimeout(max(deadline - time.monotonic(), 0.1))
                link = _link("a machine", server.accept()[0])
                if (hello := _hello(link)) is None:
                    link.connection.close()
                    continue
                rank = hello.machine_rank
                links.append(Link(f"machine {rank}", link.connection))
                if hello.settings_digest != _digest(crew):
                    raise UserError(
                        f"launch: machine {rank} has other settings; give every machine the same "
                        "command, but for launch.machine_rank"
                    )
                if rank not in missing:
                    raise UserError(f"launch.machine_rank: two machines have {rank}; change one")
                missing.remove(rank)
    except TimeoutError as error:
        raise UserError(
            f"launch.num_machines: machine {min(missing)} did not join in {JOIN_SECONDS} s; "
            f"run the same command there, with launch.machine_rank={min(missing)}"
        ) from error
    except OSError as error:
        raise UserError(
            f"launch.main_process_ip: cannot listen on {_named(crew)} ({error.strerror}); "
            "give an address of this machine, and a main_process_port that is free, as the next is"
        ) from error


def _hello(link: Link) -> Hello | None:
    """None for a stranger, such as a health check."""
    try:
        event = link.receive() if link.connection.poll(10) else None
    except UserError:
        return None
    return event if isinstance(event, Hello) else None


def _reach(crew: Crew) -> socket.socket:
    deadline = time.monotonic() + JOIN_SECONDS
    while True:
        try:
            return socket.create_connection(_address(crew), timeout=10)
        except OSError as error:
            if time.monotonic() > deadline:
                raise UserError(
                    f"launch.main_process_ip: machine 0 did not answer on {_named(crew)} in "
                    f"{JOIN_SECONDS} s ({error}); start the same command there"
                ) from error
            time.sleep(0.5)


def _link(name: str, connected: socket.socket) -> Link:
    connected.setblocking(True)
    connected.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for option, value in _KEEPALIVE.items():
        if hasattr(socket, option):
            connected.setsockopt(socket.IPPROTO_TCP, getattr(socket, option), value)
    return Link(name, Connection(connected.detach()))


def _address(crew: Crew) -> tuple[str, int]:
    return crew.launch.main_process_ip, crew.launch.main_process_port + 1


def _named(crew: Crew) -> str:
    return "{}:{}".format(*_address(crew))


def _digest(crew: Crew) -> str:
    launch = crew.launch.model_dump_json(include={"name", "processes", "num_machines"})
    return hashlib.sha256((crew.settings.model_dump_json() + launch).encode()).hexdigest()
