"""The runs or audits under a folder, side by side: `python -m flows.compare runs=DIR`."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich import box
from rich.table import Table

from coevo.auditing.folder import ATTACKS, RESULTS
from coevo.config.settings import StoredSettings
from coevo.core import Settings, UserError
from coevo.metrics.rows import LEARNER, SEARCH, TRANSFER
from coevo.report.tables import DASH, legend
from coevo.runs.folder import MANIFEST, flatten, read_config, read_manifest
from coevo.runs.publish import HISTORY, read_history
from coevo.runs.records import write_atomically
from coevo.runs.trust import check_trust
from flows.cli import exits
from flows.cli.command import read_command
from flows.cli.logfile import plain_console
from flows.cli.resuming import comparable
from flows.cli.terminal import Terminal, printable

if TYPE_CHECKING:
    from coevo.report.comparison import Compared, Estimate, Key

PLOT = "comparison.png"
_MOST_LISTED = 6


class CompareSettings(Settings):
    """Print and plot the runs under a folder, grouped by the settings that differ.

    Audits are set side by side, with the attacks that each has fixed, left open or newly found.
    """

    runs: Path
    """The folder in which finished runs and audits are looked for, at any depth."""
    scenarios: str = "all"
    """The scenarios to show, as in `scenarios=all,NAME`."""


def compare(settings: CompareSettings) -> int:
    terminal, folder = Terminal(plain_console(sys.stdout)), settings.runs.expanduser()
    runs = list(_finished(folder, terminal))
    if audits := [p.parent for p in folder.rglob(RESULTS) if (p.parent / ATTACKS).is_file()]:
        from flows.cli.comparing_audits import show_audits

        show_audits(audits, folder, terminal)
    if not (runs or audits):
        raise UserError(f"runs: there is no finished run or audit under {folder}")
    if not runs:
        return exits.DONE
    from coevo.report.comparison import draw_comparison, estimates, group_runs

    groups = group_runs(runs)
    table = {name: estimates(group) for name, group in groups.runs.items()}
    known = dict.fromkeys(key for figures in table.values() for key in figures)
    keys = []
    for scenario in settings.scenarios.split(","):
        if not (own := [key for key in known if key[1] == scenario]):
            names = ", ".join(dict.fromkeys(key[1] for key in known))
            raise UserError(f"scenarios: these runs have no {scenario!r}, only {names}")
        keys += sorted(own, key=lambda key: key[0] not in (SEARCH, LEARNER, TRANSFER))
    _show(table, keys, terminal)
    if others := groups.unnamed:
        more = f", and {len(others) - _MOST_LISTED} more" * (len(others) > _MOST_LISTED)
        terminal.say(f"These settings differ too: {', '.join(others[:_MOST_LISTED])}{more}.")
    try:
        write_atomically(plot := _place_for_plot(folder), draw_comparison(table, keys))
    except OSError as error:
        raise UserError(f"runs: cannot write {folder / PLOT} ({error.strerror})") from error
    terminal.say(f"Plot: {plot}")
    return exits.DONE


def _show(
    table: Mapping[str, Mapping["Key", "Estimate"]], keys: Sequence["Key"], terminal: Terminal
) -> None:
    from coevo.report.comparison import labels, stacked

    terminal.say("The defender after co-evolution, in each run's evaluation", "bold")
    shown = Table(box=box.SIMPLE_HEAD)
    for heading in ("metric", "opponent", "scenario"):
        shown.add_column(heading, overflow="fold")
    for name in table:
        shown.add_column(printable(stacked(name)), overflow="fold")
    for key in keys:
        found = (figures.get(key) for figures in table.values())
        cells = (
            f"{e.value:.3f} ({e.low:.2f} to {e.high:.2f}; {e.seeds})" if e else DASH for e in found
        )
        shown.add_row(*map(printable, labels(key)), *cells)
    terminal.console.print(shown)
    opponents, scenarios, metrics = zip(*keys, strict=True)
    terminal.legend(legend(metrics, (), opponents, scenarios))
    terminal.say(
        "\nA column holds runs that differ only in their seed, under the settings that differ.\n"
        "A cell has their mean and, in brackets, its 95% interval and the number of seeds.\n"
        "With one seed, the interval is over episodes, and leaves out the variance of training."
    )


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
    stored, config = StoredSettings.of(run), read_config(run)
    base, key = stored.base_of(stored.env.defender)
    main = {
        "scale": read_manifest(run).choices.get("scale"),
        "model": "tiny" if base.tiny else base.name,
    }
    with suppress(UserError):
        check_trust(run, ["code"])
        config = comparable(config)
    # `rewards` says which of our terms count. Released runs list no others, and later ones all.
    own = {k: v for k, v in flatten(config).items() if not str(v).startswith("coevo.rewards.")}
    return {k: v for k, v in own.items() if k not in (f"{key}.name", f"{key}.tiny")} | main


def main() -> None:
    sys.exit(exits.status_of(lambda: compare(read_command(CompareSettings).settings)))


if __name__ == "__main__":
    main()
