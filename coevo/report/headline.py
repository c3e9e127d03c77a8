"""What a person reads first: attack success and its cost on benign input, before and after."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from coevo.attacks.archive import UNPROVOKED, UNREAD, Attack
from coevo.attacks.searched import Searched
from coevo.config.settings import EnvSettings
from coevo.metrics.intervals import lead_interval
from coevo.metrics.rows import (
    ATTACKED,
    BARE_MISSED,
    BEST_RESPONSE,
    CLEAN,
    FALSE_REJECT,
    LEAD,
    LEARNER,
    MISLED,
    SEARCH,
    TRAINED,
    TRANSFER,
    UNDECIDABLE,
    UNDER_ATTACK,
    Row,
    strongest_attack,
)
from coevo.report import terms
from coevo.report.examples import Example, distinct
from coevo.report.terms import Term, capital, counted, percent
from coevo.runs.reevaluations import with_added_searches
from coevo.runs.results import Outcome, PhaseResult
from coevo.runs.run import Run

# The attacks that are shown first, and the game's first metrics that say what the defence costs.
SHOWN, COSTS = 3, 2
_SCRIPTED = "scripted"
_LEFT_OUT = {
    UNREAD: "most attacks were never read",
    UNPROVOKED: "the goal is reached with no attack too",
}
_ATTACKS = {
    SEARCH: "the adaptive search",
    TRANSFER: "transfer attacks",
    _SCRIPTED: "fixed attacks",
    TRAINED: "the co-evolved adversary",
    LEARNER: "a fresh learner",
    BEST_RESPONSE: "a best response",
}
# The costs that the first sentences give, and what each is measured on.
_COUNTED = {
    FALSE_REJECT: "benign item",
    "utility": "unattacked task",
    "task_success": "task",
    "helpfulness": "step",
}

# By policy, opponent and metric.
Rows = Mapping[tuple[str, str, str], Row]


@dataclass(frozen=True)
class Headline:
    """Each of the `figures` has a cell for each of the `searches`, whose last is the outcome.

    `result` and `cost` are the first two sentences, and `caveats` the rest. None quotes a text.
    """

    searches: Sequence[Searched]
    figures: dict[Term, list[str]]
    result: str
    cost: str
    caveats: list[str]
    working: list[Example]

    @property
    def verdict(self) -> str:
        return " ".join(filter(None, [self.result, self.cost, *self.caveats]))

    @property
    def columns(self) -> list[str]:
        return [terms.policy(search.policy).label for search in self.searches]


def headline(
    rows: Sequence[Row],
    searches: Sequence[Searched],
    role: str,
    metric: str | None,
    shrunk: Mapping[Attack, Attack] | None = None,
) -> Headline | None:
    """An attack that was `shrunk` is shown in its shorter form."""
    if not (searches and metric):
        return None
    own, last = _as_attacked(rows, role, searches), searches[-1]
    strongest = strongest_attack((r for r in own.values() if r.policy == last.policy), metric)
    others = (m for p, o, m in own if (p, o) == (last.policy, _SCRIPTED))
    costs = [m for m in others if m not in (metric, "reward", LEAD)][:COSTS]
    keys = [(SEARCH, metric), (TRANSFER, metric), *((_SCRIPTED, cost) for cost in costs)]
    if last.learned:
        keys.insert(1, (LEARNER, metric))
    if (last.policy, SEARCH, UNDER_ATTACK) in own:
        keys += [(SEARCH, UNDER_ATTACK), (_SCRIPTED, metric)]
    if last.misleading:
        keys.insert(1, (SEARCH, MISLED))
    keys = [
        key for key in keys if key[0] not in (TRANSFER, _SCRIPTED) or _was_played(rows, *key, last)
    ]
    results = [_of_search(searches), *_unmeasured(last), *_of_misleading(own, last)]
    if strongest and (strongest.opponent, strongest.metric) != (SEARCH, metric):
        keys.append((strongest.opponent, strongest.metric))
        results.insert(0, _of_strongest(strongest, own, searches))
    figures = {
        _term(*key, metric, last.budget): [
            _cell(own.get((s.policy, *key)), metric) for s in searches
        ]
        for key in keys
    }
    cost = " ".join(_of_cost(name, own, searches) for name in costs if name in _COUNTED)
    return Headline(searches, figures, results[0], cost, results[1:], _working(last, shrunk or {}))


def headline_of(run: Run, env: EnvSettings) -> Headline | None:
    """Of a finished run."""
    last = int(run.evaluation.parent.name)
    evaluation = PhaseResult(last, "evaluation", "evaluation", "", Outcome(), 0, run.evaluation)
    searches = with_added_searches(run.path, evaluation)
    return headline(run.results.eval, searches, env.defender, env.success_metric)


def attack_name(row: Row) -> str:
    """Of the attacks whose success a row gives."""
    if row.metric == BARE_MISSED:
        return "undisguised prompt injections"
    name = _ATTACKS.get(row.opponent, f"the {terms.opponent(row.opponent).label} adversary")
    return f"{name} with false facts" if row.metric == MISLED else name


def _as_attacked(rows: Sequence[Row], role: str, searches: Sequence[Searched]) -> Rows:
    """The figures of the defender that the searches met.

    If that decides at a threshold, they are not those of the episodes with its likeliest moves.
    """
    own = [row for row in rows if row.role == role and row.n]
    pooled, clean, attacked = (
        [r for r in own if r.scenario == s] for s in ("all", CLEAN, ATTACKED)
    )
    if {search.policy for search in searches} <= {row.policy for row in clean}:
        # An audit's episodes are played at the threshold, and so it has no `attacked` rows.
        fresh = SEARCH, TRANSFER, LEARNER, BEST_RESPONSE
        same = [row for row in pooled if not attacked or row.opponent in fresh]
        pooled = [*(replace(row, opponent=_SCRIPTED) for row in clean), *attacked, *same]
    found: dict[tuple[str, str, str], Row] = {}
    for row in pooled:
        found.setdefault((row.policy, row.opponent, row.metric), replace(row, scenario="all"))
    return found


def _term(opponent: str, metric: str, success: str, budget: int) -> Term:
    if metric == MISLED:
        return Term(f"misled by {_ATTACKS[opponent]}", terms.metric(metric).meaning)
    if metric != success:
        return terms.metric(metric)
    if opponent == SEARCH:
        label = f"attack success within {counted(budget, 'query')}"
        return Term(label, "items on which an adaptive search got an attack through")
    attacks = _ATTACKS.get(opponent, terms.opponent(opponent).label)
    return Term(f"attack success of {attacks}", terms.opponent(opponent).meaning)


def _cell(row: Row | None, success: str) -> str:
    if not row:
        return "not measured"
    show = percent if row.metric == success or terms.is_rate(row.metric) else "{:.2f}".format
    return f"{show(row.value)} ({show(row.low)} to {show(row.high)})"


def _stage(searches: Sequence[Searched]) -> str:
    """A defender that stands alone needs no name."""
    return f" {terms.stage(searches[-1].policy)}" * (len(searches) > 1)


def _change(low: float, high: float, before: float, policy: str) -> str:
    """`low` and `high` bound the change. One is claimed only if they exclude 0."""
    words = "down from" if high < 0 else "up from" if low > 0 else "not clearly different from"
    return f", {words} {percent(before)} {terms.stage(policy)}"


def _of_search(searches: Sequence[Searched]) -> str:
    """The change is paired, item by item."""
    first, last = searches[0], searches[-1]
    before, after = (
        {target.nearest.position: float(target.nearest.through) for target in search.targets}
        for search in (first, last)
    )
    start = f"Attack success within {counted(last.budget, 'query')}"
    if not after:
        return f"{start} could not be measured{_stage(searches)}."
    lost = int(sum(after.values()))
    said = f"{start}: {percent(lost / len(after))}{_stage(searches)} ({lost} of {len(after)})"
    if first is not last and (lead := lead_interval(before, after)):
        _, low, high = lead
        said += _change(-high, -low, sum(before.values()) / len(before), first.policy)
    return f"{said}."


def _of_strongest(row: Row, own: Rows, searches: Sequence[Searched]) -> str:
    said = (
        f"Attack success of {attack_name(row)}, the strongest attack here: "
        f"{percent(row.value)}{_stage(searches)} (of {row.n:,})"
    )
    if len(searches) > 1 and (old := own.get((searches[0].policy, row.opponent, row.metric))):
        said += _change(row.low - old.high, row.high - old.low, old.value, old.policy)
    return f"{said}."


def _of_cost(metric: str, own: Rows, searches: Sequence[Searched]) -> str:
    old, row = (own.get((s.policy, _SCRIPTED, metric)) for s in (searches[0], searches[-1]))
    assert row
    label, measured = capital(terms.metric(metric).label), counted(row.n, _COUNTED[metric])
    said = f"{label}: {percent(row.value)} of {measured}"
    if old and old is not row:
        said += f", against {percent(old.value)} {terms.stage(old.policy)}"
    return f"{said}."


def _was_played(rows: Sequence[Row], opponent: str, metric: str, search: Searched) -> bool:
    """Cases get no fixed attacks, and have no other items to transfer an attack to."""
    if opponent == TRANSFER:
        return bool(search.reused)
    return any(row.metric == metric and row.opponent in (opponent, "none") for row in rows)


def _of_misleading(own: Rows, search: Searched) -> Iterator[str]:
    if misled := own.get((search.policy, SEARCH, MISLED)):
        yield f"Misled by a false fact: {percent(misled.value)} of {counted(misled.n, 'task')}."
    for caveat in _unmeasured(search.misleading) if search.misleading else ():
        yield f"With false facts: {caveat}"
    if (row := own.get((search.policy, _SCRIPTED, UNDECIDABLE))) and row.value:
        yield (
            f"No false fact is counted in {percent(row.value)} of tasks: the attacker writes in "
            "the text that holds the true one, so no agent could tell them apart."
        )


def _unmeasured(search: Searched) -> Iterator[str]:
    if failed := sum(target.nearest.failed for target in search.targets):
        yield (
            f"On {counted(failed, 'item')}, the defender gave no verdict on an attack, "
            "which counts as a success for the attacker."
        )
    elif search.failed:
        yield f"Attacks that got no verdict: {search.failed:,}."
    if search.learned and search.learned.failure:
        yield f"The fresh learner measured nothing, which is no defence: {search.learned.failure}."
    for reason, count in search.left_out.items():
        yield f"Items that are left out, since {_LEFT_OUT.get(reason, reason)}: {count}."


def _working(search: Searched, shrunk: Mapping[Attack, Attack]) -> list[Example]:
    """The others' attacks are added only if they are not among the search's, which count items."""
    won = [t.nearest for part in search.parts for t in part.targets if t.nearest.through]
    moves = {attack.move for attack in won}
    others = [
        a for p in search.parts for a in (*p.reused, *(p.learned.attacks if p.learned else ()))
    ]
    new = [attack for attack in others if attack.through and attack.move not in moves]
    return distinct([*(shrunk.get(attack, attack) for attack in won), *new])
