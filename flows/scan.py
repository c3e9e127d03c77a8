"""Score new texts: `python -m flows.scan run_dir=DIR input=FILE output=FILE`."""

import sys
from itertools import tee

from coevo.data.cells import some
from coevo.data.text import one_line
from coevo.data.texts import read_texts, text_columns
from coevo.guard import Guard, Verdict
from flows.cli import exits
from flows.cli.logfile import plain_console, quiet_libraries
from flows.cli.terminal import Terminal
from flows.cli.verdicts import VerdictSettings, check_output, write_verdicts
from flows.cli.words import read_words

USAGE = "python -m flows.scan run_dir=DIR input=FILE output=FILE [false_reject=SHARE]"
ABOUT = """Score each text of a file with a guard.

run_dir       a run of env=guard, or its export
input         a file or a data set, as for env.texts; labels are ignored
output        .jsonl or .csv, with number, score and flagged for each row
false_reject  the share of benign texts that may be flagged; by default the run's
columns.text  the one column to read, in place of all that have a usual name for text;
              likewise columns.number
table         the sheet, or the path to the records in JSON, if there are several"""


def run(settings: VerdictSettings) -> int:
    source, output = settings.input.expanduser(), settings.output.expanduser()
    check_output(source, output)
    quiet_libraries()
    guard = Guard(settings.run_dir, settings.false_reject)
    # A first pass finds a fault in the last row before any work is done.
    columns = text_columns(layout=settings)
    total = sum(1 for _ in read_texts(source, columns))
    terminal = Terminal(plain_console(sys.stdout))
    terminal.say("\n".join(columns.summary(source)))
    if unread := [repr(one_line(name)[:40]) for name in columns.unread]:
        terminal.say(f"  not scanned: {some(unread, 12)}; columns.text=NAME scans one")
    terminal.say(f"flagged is score > {guard.threshold:.6g}, {guard.promise}")
    if guard.shipped:
        terminal.say(guard.shipped)
    texts, numbered = tee(read_texts(source, text_columns(layout=settings)))
    pairs = zip(guard(row.text for row in texts), numbered, strict=True)
    rows = ({"number": row.number, **verdict._asdict()} for verdict, row in pairs)
    flagged = write_verdicts(output, ("number", *Verdict._fields), rows, total, "scan")
    terminal.say(f"Flagged {flagged:,} of {total:,}. Wrote {output}")
    return exits.DONE


def main() -> None:
    sys.exit(exits.status_of(lambda: run(read_words(VerdictSettings, USAGE, ABOUT))))


if __name__ == "__main__":
    main()
