"""Which round of the defender's ships. A run's evaluation chooses it, and keeps this record."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from coevo.runs.records import read_json
from coevo.runs.results import PhaseResult, RoleName

SELECTION = "selection.json"


@dataclass(frozen=True)
class Score:
    """On validation: the `items` that a search attacked, on how many it succeeded (`lost`), and the
    mean `reward` against the game's scripts.
    """

    lost: int
    items: int
    reward: float

    @property
    def what(self) -> str:
        """The names of the figures in its text."""
        return "Attack success and mean reward" if self.items else "Mean reward"

    def __str__(self) -> str:
        reward = f"{self.reward:.2f}"
        if not self.items:
            return reward
        return f"{self.lost / self.items:.0%} ({self.lost} of {self.items}) and {reward}"


@dataclass(frozen=True)
class Selection:
    """`false_rate` is set if each round played at its own threshold, calibrated for that rate."""

    role: RoleName
    round: int
    scores: dict[int, Score]
    false_rate: float | None = None

    def __str__(self) -> str:
        last = max(self.scores)
        if self.round == last:
            why = f"{_named(last)}, the last: no earlier round is clearly better on validation"
        else:
            why = f"{_named(self.round)}, which is better on validation than the last"
        rate, what = self.false_rate, max(self.scores.values(), key=lambda own: own.items).what
        at = f", each at its threshold for a false positive rate of {100 * rate:g}%" if rate else ""
        figures = "; ".join(f"round {n}: {score}" for n, score in sorted(self.scores.items()))
        return f"The {self.role} that ships is {why}. {what} on validation{at}, in {figures}."


def read_selection(evaluation: Path) -> Selection | None:
    """None if that evaluation compared no rounds, and so took the last."""
    path = evaluation / SELECTION
    return read_json(path, Selection) if path.exists() else None


def up_to(done: Sequence[PhaseResult], selection: Selection | None) -> list[PhaseResult]:
    """Without the role's phases after the chosen round, so that its newest adapter is that one."""
    if not selection:
        return list(done)
    return [r for r in done if r.role != selection.role or r.round <= selection.round]


def selection_of(done: Sequence[PhaseResult]) -> Selection | None:
    """That of the evaluation among `done`."""
    return next((read_selection(r.folder) for r in done if r.kind == "evaluation"), None)


def _named(number: int) -> str:
    return f"round {number}" + " (the warm start)" * (number == 0)
