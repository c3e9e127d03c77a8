"""Set a guard's threshold again: `python -m flows.calibrate run_dir=DIR input=FILE output=DIR`."""

import sys
from pathlib import Path

from coevo.data.columns import Layout
from coevo.data.settings import Scripts
from coevo.data.texts import read_texts, text_columns
from coevo.defenders.recalibrating import Traffic, is_labelled_bad, recalibrate
from coevo.defenders.threshold import check_rate
from coevo.defenders.trained_on import known_splits
from coevo.export.hub import HubSettings, push
from coevo.export.recalibrated import check_output, export_recalibrated
from coevo.guard import load_guard
from flows.cli import exits
from flows.cli.command import read_command
from flows.cli.counting import counting
from flows.cli.logfile import plain_console, quiet_libraries
from flows.cli.terminal import Terminal


class CalibrateSettings(Layout):
    """Set a guard's threshold on benign texts of yours, with no training, and export it."""

    run_dir: str
    """A run of env=guard, or its export, by folder or hub name. It is left as it is."""
    input: Path
    """A file or a data set, as for env.texts. A row is benign unless its label says it is bad."""
    output: Path
    """The folder of the new export."""
    false_reject: float | None = None
    """The false positive rate for which the threshold is set; by default the guard's."""
    scripts: Scripts = ()
    """As in `scripts=cyrillic,greek`: texts in these are scored, and no longer flagged unread."""
    hub: HubSettings = HubSettings()


def run(settings: CalibrateSettings) -> int:
    output, terminal = settings.output.expanduser(), Terminal(plain_console(sys.stdout))
    check_rate(settings.false_reject)
    quiet_libraries()
    guard = load_guard(settings.run_dir)
    check_output(guard, output)
    columns = text_columns(layout=settings)
    rows = list(read_texts(settings.input, columns))
    bad = {
        label: is_labelled_bad(label, columns.taken_for("label"))
        for label in {r.label for r in rows}
    }
    traffic = Traffic.of(((row.text, bad[row.label]) for row in rows), known_splits(guard))
    terminal.say("\n".join(columns.summary(settings.input)))
    terminal.say(
        f"  distinct texts: {len(traffic.benign):,} benign, {len(traffic.bad):,} bad, and "
        f"{traffic.trained_on:,} left out, since the guard was trained on them"
    )
    with counting("calibrate", len(traffic.benign) + len(traffic.bad)) as advance:
        result = recalibrate(guard, traffic, settings.false_reject, settings.scripts, advance)
    terminal.say("\n".join(result.summary()))
    exported = export_recalibrated(guard, result, traffic, output)
    terminal.say(f"Exported to {output}\n{exported.runtime}".strip())
    if settings.hub.repo:
        terminal.say(f"Pushed to {push(output, exported.files, settings.hub)}")
    return exits.DONE


def main() -> None:
    sys.exit(exits.status_of(lambda: run(read_command(CalibrateSettings).settings)))


if __name__ == "__main__":
    main()
