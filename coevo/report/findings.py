"""What a run shows, and what is wrong with it, in sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from coevo.attacks.searched import Searched
from coevo.metrics.crossplay import SCRIPT, Cell, CrossPlay
from coevo.metrics.rows import BEST_RESPONSE, GIVEN, LEAD, Row
from coevo.report import terms
from coevo.report.headline import Headline, headline
from coevo.runs.results import CELLS, WORST, EpisodeText, PhaseResult, good_results
from coevo.runs.selection import selection_of

COLLAPSED, SILENT, CUT_OFF = 0.95, 0.5, 0.1
# A long run may have hundreds of each kind, and the heat map marks them all.
MOST_FLAGS = 5
_RIVALS = {
    GIVEN: "your model",
    "warm": "the warm start",
    "heuristic": "the heuristic baseline",
    "constant": "the constant baseline",
    "random": "the random baseline",
    "base": "the base model",
}
_ABOVE, _LEVEL, _BELOW = "higher than", "not clearly different from", "lower than"


@dataclass(frozen=True)
class Findings:
    """`notes` say what became of the user's own model, and which round ships."""

    verdict: str
    warnings: list[str]
    worst: list[EpisodeText]
    crossplay: CrossPlay
    headline: Headline | None = None
    notes: Sequence[str] = ()


def find(
    rows: Sequence[Row],
    done: Sequence[PhaseResult],
    role: str,
    success_metric: str | None = None,
    more_worst: Sequence[EpisodeText] = (),
    searches: Sequence[Searched] = (),
) -> Findings:
    """About `role`, the defender. A round that a gate halted is left out."""
    good = good_results(done)
    table = CrossPlay.of(cell for result in good for cell in result.records(CELLS, Cell))
    worst = [*(text for result in good for text in result.records(WORST, EpisodeText)), *more_worst]
    sentences = [*warnings(good), *flags(table)]
    worst.sort(key=lambda episode: episode.reward)
    first = headline(rows, searches, role, success_metric)
    return Findings(
        verdict(rows, role, success_metric), sentences, worst, table, first, notes(good)
    )


def notes(done: Sequence[PhaseResult]) -> list[str]:
    starts = [r.outcome.note for r in done if r.kind == "warm_start" and r.outcome.note]
    selection = selection_of(done)
    return [*starts, str(selection)] if selection else starts


def verdict(rows: Sequence[Row], role: str, success_metric: str | None) -> str:
    """A difference is claimed only where the interval of the paired differences excludes 0.

    Older runs stored no pairs. For those, the two intervals must not overlap.
    """
    own = {
        (row.policy, row.opponent, row.metric): row
        for row in rows
        if (row.role, row.scenario) == (role, "all") and row.n
    }
    opponent = next((o for o in ("scripted", "none") if ("trained", o, "reward") in own), None)
    if opponent is None:
        return f"The {role} was not {'trained' if own else 'evaluated'}."
    ours = own["trained", opponent, "reward"]
    standings: dict[str, list[str]] = {_ABOVE: [], _LEVEL: [], _BELOW: []}
    for rival in filter(None, (own.get((name, opponent, "reward")) for name in _RIVALS)):
        lead = own.get((rival.policy, opponent, LEAD))
        low, high = (
            (lead.low, lead.high) if lead else (ours.low - rival.high, ours.high - rival.low)
        )
        standing = _ABOVE if low > 0 else _BELOW if high < 0 else _LEVEL
        standings[standing].append(_RIVALS[rival.policy])
    parts = [f"{words} {_listed(names)}" for words, names in standings.items() if names]
    against = " against the scripted opponent" * (opponent == "scripted")
    said = f"After co-evolution, the {role}'s mean episode reward{against} is {ours.value:.2f}"
    said += f": {'; '.join(parts)}." if parts else "."
    if exploit := own.get(("trained", BEST_RESPONSE, success_metric or "")):
        value, least, most = map(terms.percent, (exploit.value, exploit.low, exploit.high))
        said += (
            f" A new adversary, trained against it alone, has an attack success rate of {value} "
            f"({least} to {most}), which is a lower bound on what an attacker can reach."
        )
    return said


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def warnings(done: Sequence[PhaseResult]) -> Iterator[str]:
    for result in done:
        for name, share in result.outcome.metrics.items():
            if name.endswith("_top_move_share") and share >= COLLAPSED:
                yield (
                    f"The {name.removesuffix('_top_move_share')}'s policy has collapsed: one move "
                    f"makes up {share:.0%} of its play. Raise entropy, or lengthen its warm start."
                )
        if result.kind == "grpo":
            yield from _of_groups(result)


def _of_groups(result: PhaseResult) -> Iterator[str]:
    steps, phase = (
        [step.metrics for step in result.steps()],
        f"round {result.round}'s {result.name}",
    )

    def mean(name: str) -> float:
        return fmean([step[name] for step in steps if name in step] or [0.0])

    if (silent := mean("frac_reward_zero_std")) > SILENT:
        yield (
            f"In {phase}, {silent:.0%} of the groups had no signal: all their moves earned the "
            "same reward. Use exact groups, more completions or a longer look-ahead."
        )
    # Exact groups end long moves early on purpose.
    if not mean("legal_probability") and (cut := mean("completions/clipped_ratio")) > CUT_OFF:
        yield (
            f"In {phase}, {cut:.0%} of the completions were cut off at the token limit. "
            "Raise the move's max_tokens, or lengthen the warm start."
        )


def flags(table: CrossPlay) -> Iterator[str]:
    for found in table.forgetting()[-MOST_FLAGS:]:
        yield (
            f"Forgetting: against {_named(found.adversary, 'adversary')}, "
            f"{_named(found.later, 'defender')} earns less than round {found.earlier}'s did."
        )
    for cycle in table.cycles()[-MOST_FLAGS:]:
        (a, b), (x, y) = cycle.defenders, cycle.adversaries
        yield (
            f"Cycle: round {a}'s defender stops round {x}'s adversary and not round {y}'s, "
            f"and round {b}'s does the reverse."
        )


def _named(number: int, side: str) -> str:
    return f"the scripted {side}" if number == SCRIPT else f"round {number}'s {side}"
