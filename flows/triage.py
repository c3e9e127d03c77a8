"""Advise on new issues: `python -m flows.triage run_dir=DIR input=FILE output=FILE`."""

import csv
import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, fields
from pathlib import Path
from typing import TextIO

from rich.progress import track

from coevo.core import Settings, UserError
from coevo.triage import Triage, Verdict, read_issues
from flows.cli import exits
from flows.cli.logfile import plain_console, quiet_libraries
from flows.cli.terminal import Terminal
from flows.cli.words import read_words

USAGE = "python -m flows.triage run_dir=DIR input=FILE output=FILE [false_reject=SHARE]"
ABOUT = """Advise on each issue of a file, with an OpsGuard run's defender. No tracker is touched.

input         JSON, JSON Lines or CSV, as for env.issues; labels are ignored
output        .jsonl or .csv, with number, move, spam_probability and is_spam for each row
false_reject  the share of real issues that is_spam may flag; by default the run's"""
_SECONDS_A_LINE = 10


class TriageSettings(Settings):
    run_dir: Path
    input: Path
    output: Path
    false_reject: float | None = None


def run(settings: TriageSettings) -> int:
    source, output = settings.input.expanduser(), settings.output.expanduser()
    writer = _WRITERS.get(output.suffix.lower())
    if writer is None:
        raise UserError(f"output: {output} must end in {' or '.join(_WRITERS)}")
    triage = Triage(settings.run_dir, settings.false_reject)
    # A first pass finds a fault in the last row before any work is done.
    bodies = [bool(issue.body) for issue in read_issues(source)]
    if output.exists() and output.samefile(source):
        raise UserError(f"output: {output} is the input; name another file")

    terminal = Terminal(plain_console(sys.stdout))
    terminal.say(f"{len(bodies):,} rows in {source}, {bodies.count(False):,} without a body.")
    terminal.say(
        f"is_spam is spam_probability > {triage.threshold:.6g}, set to flag at most "
        f"{100 * triage.false_reject:g}% of real issues."
    )
    if not triage.on_own_issues:
        terminal.say("This run had no env.issues, so that holds for generated ones only.", "yellow")
    quiet_libraries()
    flagged, draft = 0, output.with_name(f"{output.name}.partial")
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("w", buffering=1, encoding="utf-8", newline="") as file:
            write = writer(file)
            for verdict in _with_progress(triage(read_issues(source)), len(bodies)):
                write(verdict)
                flagged += verdict.is_spam
        draft.replace(output)
    except OSError as error:
        raise UserError(f"output: cannot write {output}: {error.strerror}") from error
    terminal.say(f"Flagged {flagged:,} of {len(bodies):,}. Wrote {output}")
    return exits.DONE


def _with_progress(verdicts: Iterable[Verdict], total: int) -> Iterator[Verdict]:
    console, said = plain_console(sys.stdout), time.monotonic()
    bar = console.is_interactive
    shown = track(verdicts, "triage", total, console=console, transient=True, disable=not bar)
    for done, verdict in enumerate(shown, start=1):
        yield verdict
        if not bar and (done == total or time.monotonic() - said > _SECONDS_A_LINE):
            console.print(f"  {done:,}/{total:,}")
            said = time.monotonic()


def _json_lines(file: TextIO) -> Callable[[Verdict], object]:
    return lambda verdict: file.write(json.dumps(asdict(verdict)) + "\n")


def _csv(file: TextIO) -> Callable[[Verdict], object]:
    table = csv.writer(file)
    table.writerow(field.name for field in fields(Verdict))
    return lambda verdict: table.writerow(map(_cell, asdict(verdict).values()))


def _cell(value: object) -> str:
    """No formula can begin a cell, whichever delimiter a spreadsheet splits the line at."""
    if not isinstance(value, str):
        return json.dumps(value)
    text = "".join(" " if c == ";" or not c.isprintable() else c for c in value)
    return text if text[:1].isalnum() else f"'{text}"


_WRITERS = {".jsonl": _json_lines, ".ndjson": _json_lines, ".csv": _csv}


def main() -> None:
    sys.exit(exits.status_of(lambda: run(read_words(TriageSettings, USAGE, ABOUT))))


if __name__ == "__main__":
    main()
