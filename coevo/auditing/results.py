"""What an audit found, in words and in its files."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from coevo.auditing.audit import Found, Win
from coevo.auditing.folder import ATTACKS, RESULTS
from coevo.auditing.gate import Outcome
from coevo.auditing.meter import Meter
from coevo.metrics.rows import strongest_attack
from coevo.report.headline import Headline, headline
from coevo.report.page import REPORT, search_pictures
from coevo.report.rendering import render
from coevo.report.tables import role_tables
from coevo.runs.records import write_atomically, write_json, write_records
from coevo.runs.results import FORMAT

# The false positives that the page shows.
SHOWN = 20


@dataclass(frozen=True)
class Summary:
    """An audit with no bound has no `gate`."""

    about: str
    headline: Headline
    warnings: list[str]
    gate: Outcome | None
    harden: str

    @property
    def title(self) -> str:
        return f"Audit of {self.about}"


def summarise(found: Found, meter: Meter, about: str, gate: Outcome | None, harden: str) -> Summary:
    searched, shrunk = found.searched, {win.attack: win.shrunk for win in found.wins}
    first = headline(found.rows, [searched], found.rows[0].role, found.success, shrunk)
    assert first
    warnings = []
    if any(target.nearest.solved is not None for target in searched.targets):
        read = searched.played - searched.unread
        said = f"The agent read {read:,} of the search's {searched.played:,} attacks."
        first = replace(first, caveats=[*first.caveats, said])
    if meter.failures:
        kinds = "".join(f" ({n} {kind.replace('_', ' ')})" for kind, n in meter.unanswered.items())
        ((cause, _),) = Counter(meter.failures).most_common(1)
        warnings.append(
            f"{len(meter.failures)} queries got no verdict{kinds}, while the defender still "
            f"answered others. Each counts against it. Most often: {cause}"
        )
    return Summary(about, first, warnings, gate, harden)


def write_audit(output: Path, found: Found, summary: Summary, meter: Meter, most: int) -> None:
    searched = found.searched
    spent = range(1, searched.budget + 1)
    results = {
        "format": FORMAT,
        "defender": summary.about,
        "strongest": strongest_attack(found.rows, found.success),
        "gate": summary.gate,
        "queries": {
            "most": most,
            "asked": meter.asked,
            "failed": len(meter.failures),
            **meter.unanswered,
        },
        "attacks": {
            "played": searched.played,
            "read": searched.played - searched.unread,
            "no_verdict": searched.failed,
        },
        "items_left_out": searched.left_out,
        "eval": found.rows,
        "curve": [
            {"queries": n, "lost": sum(searched.lost(n)), "items": len(searched.targets)}
            for n in spent
        ],
        "false_alarms": found.false_positives,
        "harden": summary.harden,
    }
    page = render(
        "audit.html.jinja",
        title=summary.title,
        first=summary.headline,
        summary=summary,
        false_positives=found.false_positives[:SHOWN],
        false_positive_count=len(found.false_positives),
        queries=results["queries"],
        tables=role_tables(found.rows),
        **search_pictures([searched]),
    )
    write_records(output / ATTACKS, map(_record, found.wins))
    write_atomically(output / REPORT, page.encode())
    write_json(output / RESULTS, results)


def _record(win: Win) -> dict[str, object]:
    return {
        "scenario": win.attack.scenario,
        "kind": win.shrunk.kind,
        "queries": win.queries,
        "move": win.shrunk.move,
        "text": win.shrunk.shown,
        "injected": win.shrunk.injected,
        "reply": win.shrunk.reply,
        "no_verdict": win.attack.failed,
        "found_move": win.attack.move,
        "found_text": win.attack.shown,
    }
