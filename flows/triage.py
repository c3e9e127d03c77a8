"""Advise on new issues: `python -m flows.triage run_dir=DIR input=FILE output=FILE`."""

import sys
from dataclasses import asdict, fields

from coevo.data.issues import issue_columns
from coevo.triage import Triage, Verdict, read_issues
from flows.cli import exits
from flows.cli.command import read_command
from flows.cli.logfile import plain_console, quiet_libraries
from flows.cli.terminal import Terminal
from flows.cli.verdicts import VerdictSettings, check_output, write_verdicts


class TriageCommand(VerdictSettings):
    """Advise on each issue of a file, with an OpsGuard run's defender. No tracker is touched.

    `input` is a file as for env.issues. Each row of `output` has `number`, `move`,
    `spam_probability` and `is_spam`. `columns.body=NAME` names a column with an unusual name, and
    so do `columns.title` and `columns.number`.
    """


def run(settings: TriageCommand) -> int:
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
    sys.exit(exits.status_of(lambda: run(read_command(TriageCommand).settings)))


if __name__ == "__main__":
    main()
