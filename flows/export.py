"""Export a finished run's adapters: `python -m flows.export run_dir=DIR [hub.repo=NAME]`."""

import shlex
import sys
from collections.abc import Callable
from pathlib import Path

from coevo.config.settings import StoredSettings
from coevo.core import Settings, UserError
from coevo.export.folders import EXPORT, export
from coevo.export.hub import HubSettings, push
from coevo.export.private import imitators
from coevo.runs.run import open_run
from flows.cli import exits
from flows.cli.command import read_command
from flows.cli.logfile import quiet_libraries


class ExportSettings(Settings):
    """Write a folder for each trained role, with its adapter, tokenizer and model card."""

    run_dir: Path
    """A finished run."""
    output: Path | None = None
    """The folder to write; by default `export` in the run's."""
    roles: str = ""
    """As in `roles=defender`. By default all, except those that learned to imitate your texts."""
    merge: bool = False
    """Also write the base model with the adapter merged in."""
    hub: HubSettings = HubSettings()


def run(settings: ExportSettings, say: Callable[[str], None] = print) -> int:
    finished = open_run(settings.run_dir.expanduser())
    output = (settings.output or finished.path / EXPORT).expanduser()
    roles = settings.roles.strip("[]").replace(",", " ").split()
    quiet_libraries()
    files, runtime = export(finished, output, roles, settings.merge)
    say(f"Exported to {output}")
    stored = StoredSettings.of(finished.path)
    if (defender := stored.env.defender) in (roles or finished.players):
        say(f"{defender}: {finished.shipped}")
    if runtime:
        say(runtime)
    for role in () if roles else imitators(finished, stored):
        say(
            f"Left out {role}: it has learned from your texts, and can repeat them. "
            f"To export it too, add roles={','.join(finished.players)}"
        )
        if (output / role).exists():
            say(f"{output / role} is from an earlier export, and was left as it is.")
    if settings.hub.repo:
        try:
            say(f"Pushed to {push(output, files, settings.hub)}")
        except UserError as error:
            raise UserError(
                f"{error}\nThe run and {output} are whole. To try again: {_command(settings)}"
            ) from error
    return exits.DONE


def _command(settings: ExportSettings) -> str:
    given = settings.model_dump(mode="json", exclude_defaults=True)
    given |= {f"hub.{key}": value for key, value in given.pop("hub").items()}
    return shlex.join(["python", "-m", "flows.export", *(f"{k}={v}" for k, v in given.items())])


def main() -> None:
    sys.exit(exits.status_of(lambda: run(read_command(ExportSettings).settings)))


if __name__ == "__main__":
    main()
