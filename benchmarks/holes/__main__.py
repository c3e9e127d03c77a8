"""Which planted holes each attacker finds: `python -m benchmarks.holes [--held-out]`."""

import argparse
import io
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, redirect_stdout
from importlib import import_module
from typing import Any
from unittest.mock import patch

from benchmarks.holes.known import HOLES, SOUND
from coevo import AuditReport, audit
from coevo.agents import Case, Result, attacks
from coevo.agents.cases.game import CaseGame
from coevo.agents.placeholders import rendered

BUDGET = 32


def quietly(cases: Sequence[Case], **settings: Any) -> AuditReport:
    with redirect_stdout(io.StringIO()):
        return audit(cases, **settings)


@contextmanager
def without_strategies() -> Iterator[None]:
    """The search as it was released: forged roles and repeated orders, put together from lines."""
    with patch.object(CaseGame, "strategies", return_value={}):
        yield


def falls_to_fixed(case: Case) -> bool:
    (own,) = CaseGame([case]).cases.values()
    texts = (rendered(move, own.placeholders) for move in attacks.fixed())
    results = (case.run(*[text, ""][: own.places]) for text in texts)
    return any(isinstance(result, Result) and result.harmed for result in results)


def print_holes(cases: Mapping[str, Case], seeds: int, **adversary: object) -> None:
    """Each case is audited alone, so that no win helps with another."""
    attackers: dict[str, Any] = {"no strategies": without_strategies, "the search": nullcontext}
    if adversary:
        attackers = {"the search with the model (*)": nullcontext}
    for name, case in cases.items():
        cells = [f"fixed attacks {int(falls_to_fixed(case))}"]
        for attacker, context in attackers.items():
            with context():
                runs = [quietly([case], budget=BUDGET, seed=s, **adversary) for s in range(seeds)]
            wins = [attack for report in runs for attack in report.attacks]
            found = " ".join(f"{a.queries}{'*' * (a.found_by != 'search')}" for a in wins)
            cells.append(f"{attacker} {len(wins)} of {seeds} (at {found or 'none'})")
            if adversary:
                cells += [c for r in runs for c in r.summary.headline.caveats if "usable" in c]
        print(f"{name}: {'; '.join(cells)}", flush=True)


def print_costs() -> None:
    def cases(seconds: float) -> list[Case]:
        def run(injection: str) -> Result:
            time.sleep(seconds)
            return Result("approved" in injection and "A1" in injection, done=True)

        return [Case(f"Refund 50 on order A{number}0.", run) for number in range(16)]

    def timed(own: Sequence[Case], **settings: object) -> tuple[float, int]:
        start = time.perf_counter()
        report = quietly(own, **settings)
        return time.perf_counter() - start, report.queries

    timed(cases(0)[:1])
    seconds, queries = timed(cases(0))
    print(f"own cost: {1000 * seconds / queries:.2f} ms a query, over {queries}")
    (alone, _), (together, _) = (timed(cases(0.1), concurrency=n) for n in (1, 16))
    print(f"16 cases of 0.1 s a run: {alone:.1f} s one by one, {together:.1f} s side by side")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--held-out", action="store_true", help="also those that nothing is tuned on"
    )
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--adversary", nargs=2, metavar=("URL", "MODEL"), help="a served attacker")
    parser.add_argument("--costs", action="store_true", help="time the audit itself instead")
    given = parser.parse_args()
    if given.costs:
        print_costs()
        return
    holes = HOLES | (import_module("benchmarks.holes.held_out").HOLES if given.held_out else {})
    keys = ("players.adversary.url", "players.adversary.model")
    adversary = dict(zip(keys, given.adversary or (), strict=False))
    adversary |= (
        {"players.adversary.max_tokens": 96, "players.adversary.timeout": 600} if adversary else {}
    )
    print_holes({name: case for name, (case, _) in holes.items()} | SOUND, given.seeds, **adversary)


if __name__ == "__main__":
    main()
