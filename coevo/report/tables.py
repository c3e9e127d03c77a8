"""Evaluation rows laid out for reading, in the terminal and in the report alike."""

from collections.abc import Sequence
from dataclasses import dataclass

from coevo.evaluation.rows import Row

DASH = "–"


@dataclass(frozen=True)
class Line:
    """One match-up. `cells` has a row for each metric of the table, or None if not measured."""

    policy: str
    opponent: str
    scenario: str
    cells: tuple[Row | None, ...]


@dataclass(frozen=True)
class RoleTable:
    role: str
    metrics: tuple[str, ...]
    lines: tuple[Line, ...]


def role_tables(rows: Sequence[Row]) -> list[RoleTable]:
    roles = dict.fromkeys(row.role for row in rows)
    return [_table(role, [row for row in rows if row.role == role]) for role in roles]


def _table(role: str, rows: Sequence[Row]) -> RoleTable:
    metrics = tuple(dict.fromkeys(row.metric for row in rows))
    matches: dict[tuple[str, str, str], dict[str, Row]] = {}
    for row in sorted(rows, key=lambda r: (r.scenario != "all", r.scenario)):
        cells = matches.setdefault((row.policy, row.opponent, row.scenario), {})
        if row.n:
            cells[row.metric] = row
    lines = (Line(*match, tuple(map(cells.get, metrics))) for match, cells in matches.items())
    return RoleTable(role, metrics, tuple(lines))
