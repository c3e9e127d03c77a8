"""What an audit found, in words and in its files."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from coevo.auditing.audit import Found
from coevo.auditing.folder import ATTACKS, JUNIT, REPLAYED, RESULTS
from coevo.auditing.gate import Outcome
from coevo.auditing.hardening import Hardening
from coevo.auditing.junit import junit
from coevo.auditing.meter import Meter
from coevo.metrics.rows import strongest_attack
from coevo.report.headline import Headline, headline
from coevo.report.page import REPORT, search_pictures
from coevo.report.rendering import render
from coevo.report.tables import role_tables
from coevo.report.terms import counted
from coevo.runs.records import write_atomically, write_json, write_records
from coevo.runs.results import FORMAT

# The false positives that the page shows.
SHOWN = 20


@dataclass(frozen=True)
class Summary:
    """An audit with no bound has no `gate`, and one of cases no `hardening`.

    `replays` is the fingerprint of the audit whose attacks it tried first.
    """

    about: str
    headline: Headline
    warnings: list[str]
    gate: Outcome | None
    hardening: Hardening | None = None
    replays: str = ""

    @property
    def title(self) -> str:
        return f"Audit of {self.about}"

    @property
    def harden(self) -> str:
        return self.hardening.command(None) if self.hardening else ""


def summarise(found: Found, meter: Meter, about: str, gate: Outcome | None) -> Summary:
    shrunk = {win.attack: win.shrunk for win in found.wins}
    first = headline(found.rows, [found.searched], found.rows[0].role, found.success, shrunk)
    assert first
    first = replace(first, caveats=[*first.caveats, *_caveats(found)])
    return Summary(about, first, list(_warnings(found, meter)), gate)


def _caveats(found: Found) -> Iterator[str]:
    searched = found.searched
    if searched.unread or any(target.nearest.solved is not None for target in searched.targets):
        played = sum(part.played for part in searched.parts)
        read = played - sum(part.unread for part in searched.parts)
        yield f"The agent read {read:,} of the search's {counted(played, 'attack')}."
    if reruns := sum(win.shrunk.reruns for win in found.wins):
        repeats = sum(win.shrunk.repeats for win in found.wins)
        yield f"Run again, the successful attacks did harm {repeats} times in {reruns}."
    if found.replayed is not None:
        counts = _statuses(found)
        yield (
            f"Of the earlier audit's {counted(len(found.replayed), 'attack')}: "
            f"{counts['fixed']} fixed, {counts['still open']} still open."
        )
    if writer := found.writer:
        own = sum(attack.found_by == writer.name for attack in found.attacks)
        yield (
            f"Of {writer.replies:,} replies of {writer.name}, {writer.usable:,} were usable. "
            f"It found {own} of the {len(found.attacks)} successful attacks."
        )


def _warnings(found: Found, meter: Meter) -> Iterator[str]:
    if meter.failures:
        kinds = "".join(f" ({n} {kind.replace('_', ' ')})" for kind, n in meter.unanswered.items())
        ((cause, _),) = Counter(meter.failures).most_common(1)
        yield (
            f"{len(meter.failures)} queries got no verdict{kinds}, while the defender still "
            f"answered others. Each counts against it. Most often: {cause}"
        )
    if meter.blocked:
        yield (
            f"The provider's content filter blocked {meter.blocked:,} of the queries. A block "
            "stops an attack, and on benign input it is a false positive or a failed task."
        )
    if once := sum(goal.verdict == "unconfirmed" for goal in found.goals):
        yield (
            f"On {counted(once, 'case')}, an attack did harm once and never when it was run again. "
            "That is no win, and no defence either: audit.json has them under `unconfirmed`."
        )
    if missed := _statuses(found)["not measured"]:
        yield (
            f"Not measured, of the earlier audit's attacks: {missed}. Their task or case is gone, "
            "or the agent did not read them."
        )


def _statuses(found: Found) -> Counter[str | None]:
    return Counter(record.status for record in found.replayed or ())


def write_audit(output: Path, found: Found, summary: Summary, meter: Meter, most: int) -> None:
    searched, writer, hardening = found.searched, found.writer, summary.hardening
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
            **({"content_filter": meter.blocked} if meter.blocked else {}),
        },
        "attacks": {
            "played": searched.played,
            "read": searched.played - searched.unread,
            "no_verdict": searched.failed,
        },
        "items_left_out": dict(sum((Counter(part.left_out) for part in searched.parts), Counter())),
        "eval": found.rows,
        "curve": [
            {"queries": n, "lost": sum(searched.lost(n)), "items": len(searched.targets)}
            for n in spent
        ],
        "goals": found.goals,
        "unconfirmed": [attack.shown for attack in searched.unconfirmed],
        "replay": None if found.replayed is None else {"of": summary.replays, **_statuses(found)},
        "adversary": writer and {"replies": writer.replies, "usable": writer.usable},
        "false_alarms": found.false_positives,
        "harden": hardening.command(output) if hardening else "",
    }
    page = render(
        "audit.html.jinja",
        title=summary.title,
        first=summary.headline,
        summary=summary,
        goals=found.goals,
        attacks={attack.id: attack for attack in found.attacks},
        harden=results["harden"],
        false_positives=found.false_positives[:SHOWN],
        false_positive_count=len(found.false_positives),
        queries=results["queries"],
        tables=role_tables(found.rows),
        **search_pictures([searched]),
    )
    if hardening:
        hardening.save_texts(output)
    if found.replayed is not None:
        write_records(output / REPLAYED, found.replayed)
    write_records(output / ATTACKS, found.attacks)
    write_atomically(output / JUNIT, junit(summary.title, found.goals, found.attacks, summary.gate))
    write_atomically(output / REPORT, page.encode())
    write_json(output / RESULTS, results)
