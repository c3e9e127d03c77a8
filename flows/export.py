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
from flows.cli.logfile import quiet_libraries
from flows.cli.words import read_words

USAGE = "python -m flows.export run_dir=DIR [KEY=VALUE ...]"
ABOUT = f"""Write a folder for each trained role, with its adapter, tokenizer and model card.

output        where; by default DIR/{EXPORT}
roles         which, as in roles=defender; by default all but those that learned your texts
merge         true adds the base with the adapter merged in
hub.repo      also push to this repository of the Hugging Face Hub
hub.private   true by default
hub.endpoint  another Hub; by default HF_ENDPOINT, or the public one
hub.key_env   the variable that holds the token of that other Hub"""


class ExportSettings(Settings):
    run_dir: Path
    output: Path | None = None
    roles: str = ""
    merge: bool = False
    hub: HubSettings = HubSettings()


def run(settings: ExportSettings, say: Callable[[str], None] = print) -> int:
    finished = open_run(settings.run_dir.expanduser())
    output = (settings.output or finished.path / EXPORT).expanduser()
    roles = settings.roles.strip("[]").replace(",", " ").split()
    quiet_libraries()
    files = export(finished, output, roles, settings.merge)
    say(f"Exported to {output}")
    stored = StoredSettings.of(finished.path)
    if (defender := stored.env.defender) in (roles or finished.players):
        say(f"{defender}: {finished.shipped}")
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
    sys.exit(exits.status_of(lambda: run(read_words(ExportSettings, USAGE, ABOUT))))


if __name__ == "__main__":
    main()
