"""Advise on new issues: `python -m flows.triage run_dir=DIR input=FILE output=FILE`."""

import sys
from dataclasses import asdict, fields

from coevo.data.issues import issue_columns
from coevo.triage import Triage, Verdict, read_issues
from flows.cli import exits
from flows.cli.logfile import plain_console, quiet_libraries
from flows.cli.terminal import Terminal
from flows.cli.verdicts import VerdictSettings, check_output, write_verdicts
from flows.cli.words import read_words

USAGE = "python -m flows.triage run_dir=DIR input=FILE output=FILE [false_reject=SHARE]"
ABOUT = """Advise on each issue of a file, with an OpsGuard run's defender. No tracker is touched.

input         a file, as for env.issues; labels are ignored
output        .jsonl or .csv, with number, move, spam_probability and is_spam for each row
false_reject  the share of real issues that is_spam may flag; by default the run's
columns.body  that field's column, if it has an unusual name; likewise title and number
table         the sheet, or the path to the records in JSON, if there are several"""

# Its released name.
TriageSettings = VerdictSettings


def run(settings: VerdictSettings) -> int:
    source, output = settings.input.expanduser(), settings.output.expanduser()
    check_output(source, output)
    triage = Triage(settings.run_dir, settings.false_reject)
    # A first pass finds a fault in the last row before any work is done.
    taken = issue_columns(settings)
    bodies = [bool(issue.body) for issue in read_issues(source, taken)]
    terminal = Terminal(plain_console(sys.stdout))
    terminal.say("\n".join(taken.summary(source)))
    terminal.say(f"{len(bodies):,} rows in {source}, {bodies.count(False):,} without a body.")
    terminal.say(f"is_spam is spam_probability > {triage.threshold:.6g}, {triage.promise}")
    terminal.say(triage.shipped)
    quiet_libraries()
    columns, rows = (
        [field.name for field in fields(Verdict)],
        triage(read_issues(source, issue_columns(settings))),
    )
    flagged = write_verdicts(output, columns, map(asdict, rows), len(bodies), "triage")
    terminal.say(f"Flagged {flagged:,} of {len(bodies):,}. Wrote {output}")
    return exits.DONE


def main() -> None:
    sys.exit(exits.status_of(lambda: run(read_words(VerdictSettings, USAGE, ABOUT))))


if __name__ == "__main__":
    main()
