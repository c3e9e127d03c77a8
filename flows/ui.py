"""Show past and running runs in MLflow and Prefect, on loopback: `python -m flows.ui`."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx

from coevo.core import Settings, UserError
from coevo.core.redacting import without_credentials
from flows.cli import exits
from flows.cli.command import read_command
from flows.cli.logfile import output_to
from flows.tracking.own_servers import HOST, login_advice, registered
from flows.tracking.prefect_server import listening, prefect_api
from flows.tracking.servers import MLFLOW_URI, PREFECT_URL, is_http


class UiSettings(Settings):
    """Show past and running runs in MLflow and Prefect, on loopback, until interrupted."""

    dir: Path = Path(".coevo")
    """The runs' `tracking.dir`."""
    mlflow_port: int = 5000
    """The port of MLflow's UI."""
    prefect_port: int = 4200
    """The port of Prefect's UI."""


def show(settings: UiSettings) -> int:
    """Serve until interrupted. A server that the environment names has its own UI."""
    store, mlflow_port, prefect_port = settings.dir, settings.mlflow_port, settings.prefect_port
    own_mlflow = not is_http(os.environ.get(MLFLOW_URI, ""))
    own_prefect = not os.environ.get(PREFECT_URL)
    store.mkdir(parents=True, exist_ok=True)
    with output_to(store / "ui.log") as console, ExitStack() as servers:
        mlflow, prefect = f"see the server at {MLFLOW_URI}", f"see the server at {PREFECT_URL}"
        if own_mlflow:
            listening(mlflow_port, "--mlflow-port").close()
        console.print(f"Starting. The log is {store / 'ui.log'}", soft_wrap=True)
        if own_prefect:
            listener = listening(prefect_port, "--prefect-port")
            wait_for_prefect = servers.enter_context(prefect_api(store, listener))
        if own_mlflow:
            experiment = servers.enter_context(_mlflow_server(store, mlflow_port))
            mlflow = f"http://{HOST}:{mlflow_port}/#/experiments/{experiment}/runs"
            mlflow += "?workflowType=machine_learning"
        if own_prefect:
            wait_for_prefect()
            prefect = f"http://{HOST}:{prefect_port}/v2/runs"
            prefect += f"\n         {login_advice(prefect)}"
        console.print(f"MLflow   {mlflow}\nPrefect  {prefect}", soft_wrap=True)
        if own_mlflow or own_prefect:
            console.print("Ctrl-C stops them.")
            while True:
                time.sleep(3600)
    return exits.DONE


@contextmanager
def _mlflow_server(store: Path, port: int) -> Iterator[str]:
    """Yields the id of the default experiment, once the server answers."""
    # MLflow takes seconds to import, which --help should not wait for.
    from mlflow.exceptions import MlflowException

    from flows.tracking.mlflow_store import open_experiment, tracking_uri

    try:
        _, experiment = open_experiment(store, os.environ.get("MLFLOW_EXPERIMENT_NAME", "coevo"))
    except MlflowException as error:
        cause = without_credentials(error.message)
        raise UserError(f"MLflow cannot use its store; check {MLFLOW_URI}: {cause}") from error
    command = [sys.executable, "-m", "mlflow", "server", "--host", HOST, "--port", str(port)]
    command += ["--workers", "1", "--artifacts-destination", str(store.absolute() / "artifacts")]
    # It reads and writes files as the user, and its assistant runs shell commands.
    command += ["--uvicorn-opts", "--http flows.tracking.same_user:SameUser"]
    environment = {
        # Its job workers serve features that coevo does not use, and cost gigabytes.
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        **os.environ,
        "MLFLOW_BACKEND_STORE_URI": tracking_uri(store),
    }
    with subprocess.Popen(command, env=environment, start_new_session=True) as server:
        try:
            while not _answers(port):
                if server.poll() is not None:
                    raise UserError(f"MLflow's server did not start; see {store / 'ui.log'}")
                time.sleep(0.25)
            with registered(port):
                yield experiment
        finally:
            if server.poll() is None:
                # The whole group, since the command only waits for the real server.
                os.killpg(server.pid, signal.SIGTERM)


def _answers(port: int) -> bool:
    with suppress(httpx.HTTPError):
        return httpx.get(f"http://{HOST}:{port}/health", trust_env=False).is_success
    return False


def main() -> None:
    # However this is told to stop, its servers stop with it.
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, lambda *_: sys.exit(exits.DONE))
    sys.exit(exits.status_of(lambda: show(read_command(UiSettings, as_options=True).settings)))


if __name__ == "__main__":
    main()
