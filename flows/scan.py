"""Score new texts: `python -m flows.scan run_dir=DIR input=FILE output=FILE`."""

import sys
from collections import Counter
from itertools import starmap, tee

from coevo.data.cells import format_list
from coevo.data.texts import Text, read_texts, text_columns
from coevo.guard import Guard, Verdict
from coevo_guard.text import one_line
from flows.cli import exits
from flows.cli.command import read_command
from flows.cli.logfile import plain_console, quiet_libraries
from flows.cli.terminal import Terminal
from flows.cli.verdicts import Row, VerdictSettings, check_output, write_verdicts


class ScanSettings(VerdictSettings):
    """Score each text of a file with a guard: a run of env=guard, or its export.

    `input` is a file or a data set, as for env.texts. Each row of `output` has `number`, `score`
    and `flagged`. `columns.text=NAME` reads that column alone, in place of all that have a usual
    name for text.
    """


def run(settings: ScanSettings) -> int:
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
        terminal.say(f"  not scanned: {format_list(unread, 12)}; columns.text=NAME scans one")
    terminal.say(f"flagged is score > {guard.threshold:.6g}, {guard.promise}")
    if guard.shipped:
        terminal.say(guard.shipped)
    texts, numbered = tee(read_texts(source, text_columns(layout=settings)))
    pairs = zip(guard(row.text for row in texts), numbered, strict=True)
    reasons: Counter[str] = Counter()

    def written(verdict: Verdict, row: Text) -> Row:
        if verdict.score == 1 and (reason := guard.unread(row.text)):
            reasons[reason] += 1
        return {"number": row.number, **verdict._asdict()}

    rows = starmap(written, pairs)
    flagged = write_verdicts(output, ("number", *Verdict._fields), rows, total, "scan")
    terminal.say(f"Flagged {flagged:,} of {total:,}. Wrote {output}")
    for reason, count in reasons.most_common():
        terminal.say(f"  {count:,} flagged unread: {reason}")
    return exits.DONE


def main() -> None:
    sys.exit(exits.status_of(lambda: run(read_command(ScanSettings).settings)))


if __name__ == "__main__":
    main()
