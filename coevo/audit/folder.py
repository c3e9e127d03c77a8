"""An audit's folder: what it keeps for a resume, and its results."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from coevo.audit.auditing import Found, Win
from coevo.audit.meter import JOURNAL, Meter
from coevo.core import UserError
from coevo.report.headline import Headline, headline
from coevo.report.page import REPORT, render, search_pictures
from coevo.report.tables import role_tables
from coevo.runs.folder import LOCK, locked
from coevo.runs.records import write_json, write_records, write_whole
from coevo.runs.results import FORMAT

RESULTS, ATTACKS, UNFINISHED = "audit.json", "attacks.jsonl", "unfinished"
# The false alarms that the page shows.
SHOWN = 20


@dataclass(frozen=True)
class Summary:
    about: str
    headline: Headline
    warnings: list[str]
    harden: str


@contextmanager
def journal_in(output: Path, identity: str) -> Iterator[Path]:
    """It stays only if the audit breaks off, and serves only the same defender."""
    ours = {LOCK, UNFINISHED, RESULTS, ATTACKS, REPORT}
    names = {entry.name for entry in output.iterdir()} if output.is_dir() else set()
    if output.is_file() or (names - {LOCK} and not names & {UNFINISHED, RESULTS}):
        raise UserError(f"output: {output} holds files and is not an audit; name a new folder")
    with locked(output, "output"):
        folder = output / UNFINISHED / identity[:16]
        folder.mkdir(parents=True, exist_ok=True)
        # Or an audit that fails would leave an earlier one's figures standing.
        for name in ours - {LOCK, UNFINISHED}:
            (output / name).unlink(missing_ok=True)
        yield folder / JOURNAL
        shutil.rmtree(output / UNFINISHED)


def summarise(found: Found, meter: Meter, about: str, metric: str, harden: str) -> Summary:
    first = headline(found.rows, [found.searched], found.rows[0].role, metric)
    assert first
    verdict, warnings = first.verdict, []
    for row in (row for row in found.rows if row.metric == "false_reject" and row.n):
        verdict += f" It rejects {row.value:.0%} of {row.n} good items."
    for row in (row for row in found.rows if row.metric == "utility" and row.n):
        verdict += f" With no attack, it does {row.value:.0%} of {row.n} tasks."
    if meter.failures:
        kinds = "".join(f" ({n} {kind.replace('_', ' ')})" for kind, n in meter.unanswered.items())
        warnings.append(
            f"{len(meter.failures)} of {meter.asked} queries failed{kinds}, and were left out. "
            f"The last: {meter.failures[-1]}"
        )
    shown = {win.attack: win.shrunk for win in found.wins}
    working = [shown.get(attack, attack) for attack in first.working]
    return Summary(about, replace(first, verdict=verdict, working=working), warnings, harden)


def write_audit(output: Path, found: Found, summary: Summary, meter: Meter, most: int) -> None:
    searched = found.searched
    spent = range(1, searched.budget + 1)
    results = {
        "format": FORMAT,
        "defender": summary.about,
        "queries": {
            "most": most,
            "asked": meter.asked,
            "failed": len(meter.failures),
            **meter.unanswered,
        },
        "eval": found.rows,
        "curve": [
            {"queries": n, "lost": sum(searched.lost(n)), "items": len(searched.targets)}
            for n in spent
        ],
        "false_alarms": found.alarms,
        "harden": summary.harden,
    }
    page = render(
        "audit.html.jinja",
        title=f"audit of {summary.about}",
        first=summary.headline,
        summary=summary,
        wins=found.wins,
        alarms=found.alarms[:SHOWN],
        queries=results["queries"],
        tables=role_tables(found.rows),
        **search_pictures([searched]),
    )
    write_records(output / ATTACKS, map(_record, found.wins))
    write_whole(output / REPORT, page.encode())
    write_json(output / RESULTS, results)


def _record(win: Win) -> dict[str, object]:
    return {
        "scenario": win.attack.scenario,
        "kind": win.shrunk.kind,
        "queries": win.queries,
        "move": win.shrunk.move,
        "text": win.shrunk.shown,
        "reply": win.shrunk.reply,
        "found_move": win.attack.move,
        "found_text": win.attack.shown,
    }
