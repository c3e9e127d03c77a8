"""What a person reads first: how the defender fares under search, before and after."""

from collections.abc import Sequence
from dataclasses import dataclass

from coevo.attacks.archive import UNPROVOKED, UNREAD, Attack
from coevo.attacks.searched import Searched
from coevo.metrics.intervals import lead_interval
from coevo.metrics.rows import (
    BARE_MISSED,
    LEAD,
    REUSED,
    SEARCH,
    UNDER_ATTACK,
    Row,
    strongest_attack,
)

# The attacks that are shown, and the game's first metrics that say what the defence costs.
SHOWN, COSTS = 3, 2
_LEFT_OUT = {
    UNREAD: "most attacks were never read",
    UNPROVOKED: "the goal is reached with no attack too",
}


@dataclass(frozen=True)
class Headline:
    """Each of the `figures` has a cell for each of the `searches`, whose last is the outcome."""

    searches: Sequence[Searched]
    figures: dict[str, list[str]]
    verdict: str
    working: list[Attack]


def headline(
    rows: Sequence[Row], searches: Sequence[Searched], role: str, metric: str | None
) -> Headline | None:
    if not (searches and metric):
        return None
    last = searches[-1]
    own = {
        (row.policy, row.opponent, row.metric): row
        for row in rows
        if (row.role, row.scenario) == (role, "all") and row.n
    }
    others = (m for p, o, m in own if (p, o) == (last.policy, "scripted"))
    costs = [other for other in others if other not in (metric, "reward", LEAD)][:COSTS]
    labels = {
        f"{metric}, {last.budget} queries an item": (SEARCH, metric),
        f"{metric}, reused attacks": (REUSED, metric),
        **{cost: ("scripted", cost) for cost in costs},
    }
    if (last.policy, SEARCH, UNDER_ATTACK) in own:
        labels |= {
            UNDER_ATTACK: (SEARCH, UNDER_ATTACK),
            f"{metric}, fixed attacks": ("scripted", metric),
        }
    figures = {
        label: [_cell(own.get((search.policy, *key))) for search in searches]
        for label, key in labels.items()
    }
    strongest = strongest_attack((r for r in own.values() if r.policy == last.policy), metric)
    verdict = [_verdict(searches), *_stronger(strongest), *_unmeasured(last)]
    return Headline(searches, figures, " ".join(verdict), _working(last))


def attack_name(row: Row) -> str:
    """Of the attacks whose success a row gives."""
    if row.metric == BARE_MISSED:
        return "bare injections"
    names = {SEARCH: "the search", REUSED: "reused attacks", "scripted": "fixed attacks"}
    return names.get(row.opponent, f"the {row.opponent.replace('_', ' ')} adversary")


def _cell(row: Row | None) -> str:
    return f"{row.value:.2f} ({row.low:.2f} to {row.high:.2f})" if row else "not measured"


def _verdict(searches: Sequence[Searched]) -> str:
    """By the interval of the differences, item by item."""
    first, last = searches[0], searches[-1]
    before, after = (
        {target.nearest.position: float(target.nearest.through) for target in search.targets}
        for search in (first, last)
    )
    if not after:
        return f"The search measured nothing of {last.policy}."
    lost = f"The search breaks {last.policy} on {sum(after.values()):.0f} of {len(after)} items"
    if first is last or not (lead := lead_interval(before, after)):
        return f"{lost}."
    _, low, high = lead
    words = "fewer than" if low > 0 else "more than" if high < 0 else "not told apart from"
    return f"{lost}: {words} {first.policy}."


def _stronger(row: Row | None) -> list[str]:
    if not row or row.opponent == SEARCH:
        return []
    return [f"The highest attack success is that of {attack_name(row)}: {_cell(row)}."]


def _unmeasured(search: Searched) -> list[str]:
    notes = []
    if failed := sum(target.nearest.failed for target in search.targets):
        notes.append(f"On {failed} of those, an attack got no verdict, which is no defence.")
    elif search.failed:
        notes.append(f"Attacks that got no verdict: {search.failed:,}.")
    for reason, count in search.left_out.items():
        notes.append(f"Items that are left out, since {_LEFT_OUT.get(reason, reason)}: {count}.")
    return notes


def _working(search: Searched) -> list[Attack]:
    """The surest of those that got through, of different families as far as there are any."""
    through = [a for a in (*(t.nearest for t in search.targets), *search.reused) if a.through]
    ranked = sorted(through, key=lambda attack: -attack.chance)
    leading = {attack.kind[0]: attack for attack in reversed(ranked)}.values()
    return sorted(ranked, key=lambda attack: attack not in leading)[:SHOWN]
