"""Audits side by side in the terminal."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from rich import box
from rich.table import Table
from rich.text import Text

from coevo.auditing.comparing import UNTRIED, StoredAudit, changes, in_order
from coevo.auditing.records import AttackRecord
from coevo.metrics.rows import Row
from coevo.report import terms
from coevo.report.tables import DASH
from flows.cli.terminal import Terminal, printable

# The attacks that are listed under each heading, and the characters of each one's goal.
_LISTED, _GOAL_CHARS = 10, 70


def show_audits(folders: Sequence[Path], top: Path, terminal: Terminal) -> None:
    audits = in_order(folders)
    names = {
        a.folder: str(a.folder.relative_to(top)) if a.folder != top else top.name for a in audits
    }
    table = Table("", box=box.SIMPLE_HEAD)
    for name in names.values():
        table.add_column(Text(printable(name)), overflow="fold")
    table.add_row("defender", *(Text(printable(audit.defender)) for audit in audits))
    for metric in dict.fromkeys(name for audit in audits for name in audit.figures):
        cells = (_cell(audit.figures.get(metric)) for audit in audits)
        table.add_row(Text(printable(terms.metric(metric).label)), *cells)
    table.add_row("attacks that work", *(str(len(audit.attacks)) for audit in audits))
    terminal.say("The audits, oldest first. In brackets: 95% intervals.", "bold")
    terminal.console.print(table)
    for before, after in pairwise(audits):
        terminal.say(f"From {names[before.folder]} to {names[after.folder]}:", "bold")
        _show_changes(before, after, terminal)


def _show_changes(before: StoredAudit, after: StoredAudit, terminal: Terminal) -> None:
    for metric in (name for name in after.figures if name in before.figures):
        old, new = before.figures[metric].value, after.figures[metric].value
        terminal.say(
            f"  {terms.metric(metric).label}: {terms.percent(old)} to {terms.percent(new)} "
            f"({round(100 * (new - old)):+d} points)"
        )
    for heading, attacks in changes(before, after).items():
        if heading != UNTRIED:
            terminal.say(f"  {heading}: {len(attacks)}")
        elif attacks:
            terminal.say(f"  {heading}: {len(attacks)}. Only a replay on their items shows a fix.")
        for attack in attacks[:_LISTED]:
            terminal.say(f"    {_line(attack)}")
        if more := len(attacks[_LISTED:]):
            terminal.say(f"    and {more} more")
    terminal.say()


def _cell(row: Row | None) -> str:
    if not row:
        return DASH
    value, low, high = map(terms.percent, (row.value, row.low, row.high))
    return f"{value} ({low} to {high}), of {row.n:,}"


def _line(attack: AttackRecord) -> str:
    goal = " ".join((attack.goal or attack.scenario).split())[:_GOAL_CHARS]
    return f"{attack.id}  {attack.kind[0]}: {goal}"
