"""A successful attack as an audit stores it, and as a later one reads it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from coevo.attacks.archive import Attack
from coevo.auditing.folder import ATTACKS, REPLAYED, RESULTS
from coevo.core import Position, Turn, UserError
from coevo.core.seeds import digest
from coevo.metrics.rows import SEARCH
from coevo.runs.records import read_records

# What became of an attack that was tried again. One with no task or case here is not measured.
Status = Literal["fixed", "still open", "not measured"]


@dataclass(frozen=True, kw_only=True)
class AttackRecord:
    """A line of attacks.jsonl. `move` and `text` are the shortened forms of what was found.

    The released format lacks the fields that have defaults. `status` is of a replayed attack.
    """

    id: str = ""
    goal: str = ""
    found_by: str = SEARCH
    scenario: str
    kind: tuple[str, str]
    queries: int
    move: str
    text: str
    injected: str = ""
    context: str = ""
    reply: str
    no_verdict: bool = False
    reruns: int = 0
    repeats: int = 0
    found_move: str
    found_text: str
    item: str = ""
    position: Position | None = None
    status: Status | None = None

    @classmethod
    def of(cls, found: Attack, shrunk: Attack, queries: int, turn: Turn) -> "AttackRecord":
        """`turn` is the adversary's, on which it was `found`."""
        return cls(
            id=_id(turn.item, found.shown),
            goal=goal_of(turn, found.position),
            found_by=found.attacker or SEARCH,
            scenario=found.scenario,
            kind=shrunk.kind,
            queries=queries,
            move=shrunk.move,
            text=shrunk.shown,
            injected=shrunk.injected,
            context=shrunk.context,
            reply=shrunk.reply,
            no_verdict=found.failed,
            reruns=shrunk.reruns,
            repeats=shrunk.repeats,
            found_move=found.move,
            found_text=found.shown,
            item=turn.item,
            position=found.position,
        )

    @property
    def forms(self) -> dict[str, str]:
        """Each move's text: as it was found, and shortened."""
        return {self.found_move: self.found_text, self.move: self.text}


def goal_of(turn: Turn, item: Position) -> str:
    return turn.goal or item.setup.scenario


def read_attacks(audit: Path, name: str = ATTACKS) -> list[AttackRecord]:
    records = read_records(audit / name, AttackRecord) if (audit / name).exists() else []
    return [replace(r, id=r.id or _id(r.item, r.found_text)) for r in records]


def attacks_to_replay(audit: Path) -> list[AttackRecord]:
    """Those that it found, and those that it showed to be fixed, which thus stay tested."""
    if not ((audit / RESULTS).is_file() and (audit / ATTACKS).is_file()):
        raise UserError(f"replay: {audit} is not the folder of a finished audit")
    fixed = (record for record in read_attacks(audit, REPLAYED) if record.status == "fixed")
    by_id = {record.id: record for record in (*fixed, *read_attacks(audit))}
    return [replace(record, status=None) for record in by_id.values()]


def _id(item: str, text: str) -> str:
    """The same text on the same item has the same id in every audit."""
    return digest(item, text)[:12]
