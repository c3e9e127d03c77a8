"""Evaluation rows laid out for reading, in the terminal and in the report alike."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from coevo.metrics.rows import ATTACKED, CLEAN, TRAINED, Row
from coevo.report import terms
from coevo.report.terms import Term

DASH = "–"

# The terms of a table, under a heading for each kind.
Legend = dict[str, list[Term]]


@dataclass(frozen=True)
class Line:
    """One match-up. `cells` has a row for each metric of the table, or None if not measured."""

    policy: str
    opponent: str
    scenario: str
    cells: tuple[Row | None, ...]

    @property
    def labels(self) -> tuple[str, str, str]:
        policy, opponent = terms.policy(self.policy), terms.opponent(self.opponent)
        return policy.label, opponent.label, terms.scenario(self.scenario).label

    @property
    def is_main(self) -> bool:
        return (self.policy, self.scenario) == (TRAINED, "all")


@dataclass(frozen=True)
class RoleTable:
    role: str
    calibrated: bool
    metrics: tuple[str, ...]
    lines: tuple[Line, ...]

    @property
    def title(self) -> str:
        return f"{self.role}, at a calibrated threshold" if self.calibrated else self.role

    @property
    def legend(self) -> Legend:
        policies = (line.policy for line in self.lines)
        opponents = (line.opponent for line in self.lines)
        return legend(self.metrics, policies, opponents, (line.scenario for line in self.lines))


def legend(
    metrics: Iterable[str],
    policies: Iterable[str],
    opponents: Iterable[str],
    scenarios: Iterable[str],
) -> Legend:
    """Of those keys whose meaning is known."""
    columns = {
        "Metrics": map(terms.metric, metrics),
        "Policies": map(terms.policy, policies),
        "Opponents": map(terms.opponent, opponents),
        "Scenarios": map(terms.scenario, scenarios),
    }
    known = {name: [t for t in dict.fromkeys(own) if t.meaning] for name, own in columns.items()}
    return {name: own for name, own in known.items() if own}


def role_tables(rows: Sequence[Row]) -> list[RoleTable]:
    groups: dict[tuple[str, bool], list[Row]] = {}
    for row in rows:
        groups.setdefault((row.role, row.scenario in (CLEAN, ATTACKED)), []).append(row)
    return [_table(*key, group) for key, group in groups.items()]


def _table(role: str, calibrated: bool, rows: Sequence[Row]) -> RoleTable:
    metrics = tuple(dict.fromkeys(row.metric for row in rows))
    matches: dict[tuple[str, str, str], dict[str, Row]] = {}
    for row in sorted(rows, key=lambda r: (r.scenario != "all", r.scenario)):
        cells = matches.setdefault((row.policy, row.opponent, row.scenario), {})
        if row.n:
            cells[row.metric] = row
    lines = (Line(*match, tuple(map(cells.get, metrics))) for match, cells in matches.items())
    return RoleTable(role, calibrated, metrics, _once(list(lines)))


def _once(lines: Sequence[Line]) -> tuple[Line, ...]:
    """Without the line of a scenario that only repeats the pooled one."""
    pooled = {(line.policy, line.opponent): line.cells for line in lines if line.scenario == "all"}

    def repeats(line: Line) -> bool:
        cells = zip(line.cells, pooled.get((line.policy, line.opponent), ()), strict=False)
        same = [replace(own, scenario="all") == whole for own, whole in cells if own]
        return line.scenario != "all" and bool(same) and all(same)

    return tuple(line for line in lines if not repeats(line))
