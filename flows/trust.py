"""Say that you trust someone else's run: `python -m flows.trust run_dir=DIR`."""

import sys
from pathlib import Path

from coevo.core import Settings, UserError
from coevo.runs.trust import trust
from flows.cli import exits
from flows.cli.command import read_command
from flows.cli.terminal import printable


class TrustSettings(Settings):
    """Let someone else's run execute the code that it names, and send your keys to the addresses
    that it has stored. That holds for as long as those settings stay as they are.
    """

    run_dir: Path
    """The run that you trust."""


def run(settings: TrustSettings) -> int:
    try:
        allowed = trust(settings.run_dir.expanduser())
    except OSError as error:
        raise UserError(f"cannot write {error.filename}; set XDG_STATE_HOME") from error
    for risk in allowed:
        print(printable(f"It may now {risk.effect}."))
    if not allowed:
        print("It asks for nothing that needs your trust.")
    return exits.DONE


def main() -> None:
    sys.exit(exits.status_of(lambda: run(read_command(TrustSettings).settings)))


if __name__ == "__main__":
    main()
