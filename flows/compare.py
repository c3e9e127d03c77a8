"""The runs under a folder, side by side: `python -m flows.compare runs=DIR`."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich import box
from rich.table import Table

from coevo.config.settings import StoredSettings
from coevo.core import Settings, UserError
from coevo.report.tables import DASH
from coevo.runs.folder import MANIFEST, flatten, read_config, read_manifest
from coevo.runs.publish import HISTORY, read_history
from coevo.runs.records import write_whole
from coevo.runs.trust import check_trust
from flows.cli import exits
from flows.cli.logfile import plain_console
from flows.cli.resuming import comparable
from flows.cli.terminal import Terminal, printable
from flows.cli.words import read_words

if TYPE_CHECKING:
    from coevo.report.comparison import Compared

PLOT = "comparison.png"
USAGE = "python -m flows.compare runs=DIR [scenarios=all,NAME]"


class CompareSettings(Settings):
    runs: Path
    scenarios: str = "all"


def compare(settings: CompareSettings) -> int:
    console, folder = plain_console(sys.stdout), settings.runs.expanduser()
    terminal = Terminal(console)
    runs = list(_finished(folder, terminal))
    if not runs:
        raise UserError(f"runs: there is no finished run under {folder}")
    from coevo.report.comparison import draw_comparison, estimates, group_runs

    table = {name: estimates(group) for name, group in group_runs(runs).items()}
    known = dict.fromkeys(key for figures in table.values() for key in figures)
    keys = []
    for scenario in settings.scenarios.split(","):
        if not (own := [key for key in known if key[1] == scenario]):
            names = ", ".join(dict.fromkeys(key[1] for key in known))
            raise UserError(f"scenarios: these runs have no {scenario!r}, only {names}")
        keys += own
    shown = Table(box=box.SIMPLE_HEAD, title="The trained defender, on test", title_justify="left")
    for heading in ("opponent", "scenario", "metric", *table):
        shown.add_column(printable(heading), overflow="fold")
    for key in keys:
        found = (figures.get(key) for figures in table.values())
        cells = (
            f"{e.value:.3f} ({e.low:.2f} to {e.high:.2f}; {e.seeds})" if e else DASH for e in found
        )
        shown.add_row(*map(printable, key), *cells)
    console.print(shown)
    terminal.say("Each cell has the mean, its 95% interval over seeds, and the number of seeds.")
    terminal.say("With one seed, the interval is over episodes, and leaves out training's luck.")
    try:
        write_whole(plot := _place_for_plot(folder), draw_comparison(table, keys))
    except OSError as error:
        raise UserError(f"runs: cannot write {folder / PLOT} ({error.strerror})") from error
    terminal.say(f"Plot: {plot}")
    return exits.DONE


def _place_for_plot(folder: Path) -> Path:
    """The first name that is free, or that an earlier comparison has."""
    from coevo.report.comparison import DRAWN_BY

    plot, numbers = folder / PLOT, count(2)
    while os.path.lexists(plot) and not (plot.is_file() and DRAWN_BY.encode() in plot.read_bytes()):
        plot = plot.with_stem(f"{Path(PLOT).stem}-{next(numbers)}")
    return plot


def _finished(folder: Path, terminal: Terminal) -> Iterator["Compared"]:
    for run in sorted(path.parent for path in folder.rglob(MANIFEST)):
        # SciPy and Matplotlib take seconds to import, which a wrong folder should not wait for.
        from coevo.report.comparison import Compared

        read_manifest(run)
        if not (run / HISTORY).exists():
            terminal.say(f"Left out {run}: it has not finished.")
            continue
        history, settings = read_history(run), _settings(run)
        if history.status == "halted":
            terminal.say(f"Left out {run}: a gate halted it, so it has fewer rounds.")
            continue
        wanted = (settings["env.defender"], "trained")
        yield Compared(settings, [row for row in history.eval if (row.role, row.policy) == wanted])


def _settings(run: Path) -> dict[str, Any]:
    """As they are stored, if the run has a part of the user's own that is not in reach."""
    StoredSettings.of(run)
    config = read_config(run)
    with suppress(UserError):
        check_trust(run, ["code"])
        config = comparable(config)
    # `rewards` says which of our terms count. Released runs list no others, and later ones all.
    return {k: v for k, v in flatten(config).items() if not str(v).startswith("coevo.rewards.")}


def main() -> None:
    description = "Print and plot the runs under a folder, grouped by the settings that differ."
    sys.exit(exits.status_of(lambda: compare(read_words(CompareSettings, USAGE, description))))


if __name__ == "__main__":
    main()
