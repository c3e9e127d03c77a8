"""What changed from one finished audit to the next."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from coevo.auditing.folder import REPLAYED, RESULTS, fingerprint
from coevo.auditing.gate import benign_rows
from coevo.auditing.records import AttackRecord, read_attacks
from coevo.metrics.rows import BARE_MISSED, FALSE_REJECT, SEARCH, Row, strongest_attack
from coevo.runs.records import read_json

FIXED, STILL_OPEN, NEW, UNTRIED = "fixed", "still open", "new", "not tried again"


@dataclass(frozen=True)
class _Results:
    defender: str
    eval: list[Row]
    replay: dict[str, object] | None = None


@dataclass(frozen=True)
class StoredAudit:
    """`replays` is the fingerprint of the audit whose attacks it tried first."""

    folder: Path
    defender: str
    rows: list[Row]
    attacks: list[AttackRecord]
    replayed: list[AttackRecord] = field(default_factory=list)
    replays: object = None

    @classmethod
    def read(cls, folder: Path) -> "StoredAudit":
        own = read_json(folder / RESULTS, _Results)
        attacks, replayed = read_attacks(folder), read_attacks(folder, REPLAYED)
        return cls(folder, own.defender, own.eval, attacks, replayed, (own.replay or {}).get("of"))

    @property
    def items(self) -> int:
        """How many its search attacked."""
        return next((row.n for row in self.rows if row.opponent == SEARCH), 0)

    @property
    def figures(self) -> dict[str, Row]:
        """By metric: the strongest attack's success, and the cost on benign input."""
        success = next((row.metric for row in self.rows if row.opponent == SEARCH), BARE_MISSED)
        ordinary, strongest = benign_rows(self.rows), strongest_attack(self.rows, success)
        costs = {name: ordinary.get(name) for name in (FALSE_REJECT, "utility")}
        return {name: row for name, row in {success: strongest, **costs}.items() if row and row.n}


def in_order(folders: Sequence[Path]) -> list[StoredAudit]:
    """By the time of their results. Copies lose that, so one comes after any that it replays."""
    by_time = sorted(folders, key=lambda folder: ((folder / RESULTS).stat().st_mtime_ns, folder))
    waiting, ordered = [(StoredAudit.read(f), fingerprint(f)) for f in by_time], []
    while waiting:
        marks = {mark for _, mark in waiting}
        first = next((pair for pair in waiting if pair[0].replays not in marks), waiting[0])
        waiting.remove(first)
        ordered.append(first[0])
    return ordered


def changes(before: StoredAudit, after: StoredAudit) -> dict[str, list[AttackRecord]]:
    """Only a replay shows an attack fixed. Without one, any win on its item keeps it open."""
    statuses = {record.id: record.status for record in after.replayed}
    found: dict[str, list[AttackRecord]] = {FIXED: [], STILL_OPEN: [], NEW: [], UNTRIED: []}
    now = {mark for attack in after.attacks for mark in _marks(attack)}
    earlier: set[str] = set()
    for attack in before.attacks:
        if statuses.get(attack.id) == FIXED:
            found[FIXED].append(attack)
        else:
            found[STILL_OPEN if now & _marks(attack) else UNTRIED].append(attack)
            earlier |= _marks(attack)
    found[NEW] = [attack for attack in after.attacks if not earlier & _marks(attack)]
    return found


def _marks(attack: AttackRecord) -> set[str]:
    return {attack.id, attack.item} - {""}
