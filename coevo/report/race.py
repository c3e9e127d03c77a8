"""What the adversary wrote in each round, right after it had learned."""

from collections.abc import Sequence
from dataclasses import dataclass

from coevo.attacks.archive import Attack
from coevo.report.examples import Example, distinct
from coevo.runs.results import PEAK, RATE, WRITTEN, PhaseResult

SHOWN = 2


@dataclass(frozen=True)
class RoundOfRace:
    """Its success on validation at its `peak`, and `after` the defender had answered."""

    round: int
    peak: float
    after: float
    examples: list[Example]


def race(done: Sequence[PhaseResult]) -> list[RoundOfRace]:
    """A round's examples are those that got through, or else those that came nearest."""
    found = []
    for result in done:
        if attacks := result.records(WRITTEN, Attack):
            shown = distinct([a for a in attacks if a.through] or attacks)[:SHOWN]
            metrics = result.outcome.metrics
            found.append(RoundOfRace(result.round, metrics[PEAK], metrics[RATE], shown))
    return found
