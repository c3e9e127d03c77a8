"""A Prefect server on loopback that lives only as long as the process that started it.

Prefect's own temporary server starts only when first called, gives up after 20 seconds and
outlives a killed run. This one starts while the model loads, and ends when its stdin closes.
"""

import os
import secrets
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from coevo.core import UserError
from flows.tracking.databases import migrating
from flows.tracking.own_servers import HOST, password_of, registered, with_numeric_host
from flows.tracking.servers import PREFECT_PASSWORD, PREFECT_URL

_HOME, _SERVER_PASSWORD = "PREFECT_HOME", "PREFECT_SERVER_API_AUTH_STRING"


@contextmanager
def prefect_api(store: Path, ui: socket.socket | None = None) -> Iterator[Callable[[], None]]:
    """Point PREFECT_API_URL at a server, unless it is set. Yields a wait until it is ready.

    Given a socket for its `ui`, the server also shows that and follows schedules.
    """
    if address := os.environ.get(PREFECT_URL):
        found = password_of(address)
        with _variables(
            {PREFECT_URL: with_numeric_host(address), PREFECT_PASSWORD: found} if found else {}
        ):
            yield lambda: None
        return
    listener = ui or socket.create_server((HOST, 0))
    port = listener.getsockname()[1]
    chosen = os.environ.get(_SERVER_PASSWORD) or os.environ.get(PREFECT_PASSWORD)
    # The password is new each time, so that it is worth nothing to whoever has the port next.
    password = chosen or f"coevo:{secrets.token_urlsafe(24)}"
    home = os.environ.get(_HOME, str(store.absolute() / "prefect"))
    ours = {PREFECT_URL: f"http://{HOST}:{port}/api", PREFECT_PASSWORD: password, _HOME: home}
    with listener, _variables(ours), ExitStack() as note:
        # No other process needs a run's own server, so a home that is read-only stops no run.
        with suppress(*() if ui else (UserError,)):
            note.enter_context(registered(port, password))
        with _serving(listener, home, bool(ui)) as wait:
            yield wait


@contextmanager
def _variables(values: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            del os.environ[name]
        os.environ.update(before)


def listening(port: int, option: str) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except (OSError, OverflowError) as error:
        raise UserError(f"port {port} is not free; choose another with {option}") from error


@contextmanager
def _serving(listener: socket.socket, home: str, ui: bool) -> Iterator[Callable[[], None]]:
    Path(home).expanduser().mkdir(mode=0o700, parents=True, exist_ok=True)
    environment = {
        # A run waits at exit for this flush, which is every 5 seconds by default.
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
        "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_FLUSH_INTERVAL": "1",
        # Automations poll all the time, which takes CPU from training.
        "PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED": str(ui),
        # Several runs and the UI may share one SQLite file.
        "PREFECT_SERVER_DATABASE_TIMEOUT": "60",
        "PREFECT_SERVER_UI_API_URL": "/api",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(Path(home).expanduser() / "ui"),
        **{name: value for name, value in os.environ.items() if name != PREFECT_URL},
        "PREFECT_SERVER_UI_ENABLED": str(ui),
        # Whoever may write to its store can have a deployment run their code.
        _SERVER_PASSWORD: os.environ[PREFECT_PASSWORD],
    }
    with subprocess.Popen(
        [sys.executable, "-m", __name__, str(listener.fileno())],
        env=environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        pass_fds=[listener.fileno()],
        # A new session is out of reach of Ctrl-C, so that the server can still record how the run
        # ended.
        start_new_session=True,
    ) as server:
        # Held open here, the socket would keep clients waiting on a server that has died.
        listener.close()

        def wait() -> None:
            assert server.stdout
            if not server.stdout.readline():
                raise UserError(
                    f"Prefect's server did not start on {home}; the log says why. "
                    "If its disk is full, make room; if the store is damaged, delete it"
                )

        yield wait


def _serve(listener: socket.socket) -> None:
    ready = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    serving_requests = threading.Event()

    def stop_with_parent() -> None:
        sys.stdin.read()
        if not serving_requests.is_set():
            os._exit(0)
        server.should_exit = True

    threading.Thread(target=stop_with_parent, daemon=True).start()

    import uvicorn
    from prefect.server.api.server import create_app
    from prefect.settings import get_current_settings

    settings = get_current_settings()

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            with migrating(settings.home / "prefect.db"):
                serving_requests.set()
                await super().startup(sockets)
            if self.started and not self.should_exit:
                print("ready", file=ready, flush=True)

    app = create_app(ephemeral=not settings.server.ui.enabled)
    server = Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=1))
    server.run([listener])


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])))
