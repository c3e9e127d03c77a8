"""Serve the flow, so that Prefect's UI or a schedule starts runs: `python -m flows.deploy`."""

import os
import sys

from coevo.core import Settings, UserError
from flows.cli import exits
from flows.cli.command import Command, read_command
from flows.cli.plan import plan_of
from flows.tracking.prefect_server import listening, prefect_api
from flows.tracking.servers import PREFECT_URL, check_prefect_password, check_prefect_server


class DeploySettings(Settings):
    """Serve `coevolve`, so that runs can start from Prefect's UI or on a schedule, one at a time.

    Any other KEY=VALUE is a setting of each run, unless the UI gives others.
    """

    name: str = "coevo"
    """The deployment's name."""
    cron: str | None = None
    """A schedule in UTC, such as '0 3 * * *'."""
    interval: float | None = None
    """Or the seconds between runs."""
    port: int = 4200
    """The port of Prefect's UI, unless PREFECT_API_URL names a server."""
    allow_no_password: bool = False
    """Use the server at PREFECT_API_URL although whoever reaches it can run code as you."""


def deploy(command: Command[DeploySettings]) -> int:
    """Until interrupted. The runs' settings are checked before Prefect stores them."""
    own, words = command.settings, command.hydra_words
    if own.cron and own.interval is not None:
        raise UserError("Give either --cron or --interval.")
    store = plan_of(words).command.tracking.dir
    check_prefect_server()
    if not own.allow_no_password:
        check_prefect_password()
    option = f"--port, or set {PREFECT_URL} to the server that has it"
    listener = None if os.environ.get(PREFECT_URL) else listening(own.port, option)
    with prefect_api(store, listener) as wait:
        wait()
        from flows.graph.deployment import serve

        try:
            serve(own.name, words, own.cron, own.interval)
        except ValueError as error:
            raise UserError(f"--name, --cron or --interval: {error}") from error
    return exits.DONE


def main() -> None:
    def status() -> int:
        return deploy(read_command(DeploySettings, lambda key: True, as_options=True))

    sys.exit(exits.status_of(status))


if __name__ == "__main__":
    main()
