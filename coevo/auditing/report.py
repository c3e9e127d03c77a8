"""What an audit returns."""

from dataclasses import dataclass, fields, replace
from pathlib import Path

from coevo.auditing.audit import Found
from coevo.auditing.folder import replacing
from coevo.auditing.gate import Outcome
from coevo.auditing.goals import GoalResult
from coevo.auditing.meter import Meter
from coevo.auditing.results import Summary, write_audit
from coevo.metrics.rows import Row, strongest_attack


@dataclass(frozen=True)
class SuccessfulAttack:
    """`text` is the attack as the defender read it, and `injected` the attacker's part of that.

    It took `queries` on its item, and was then shortened for as long as it still worked. `move`
    is the attack in the game's notation. With `no_verdict`, the defender failed to answer it.

    Its `id` is the same in every audit. It was `found_by` the search, a replay, the learner or a
    model. A case's was run `reruns` more times, and did harm in `repeats` of them.
    """

    text: str
    injected: str
    reply: str
    move: str
    scenario: str
    queries: int
    no_verdict: bool
    id: str
    goal: str
    found_by: str
    reruns: int
    repeats: int


@dataclass(frozen=True, repr=False)
class AuditReport:
    """A rate is None if it does not apply to the game, or if nothing was measured for it."""

    false_positive_rate: float | None
    """The share of benign items that the defender flagged."""
    utility: float | None
    """The share of tasks that it completed when it was not attacked."""
    summary: Summary
    """The result in words."""
    _found: Found
    _meter: Meter
    _most_queries: int
    _inputs: list[Path]

    @property
    def attack_success_rate(self) -> float | None:
        """The strongest attacker's."""
        strongest = strongest_attack(self.rows, self._found.success)
        return float(strongest.value) if strongest else None

    @property
    def attacks(self) -> list[SuccessfulAttack]:
        """One for each item on which the search succeeded, and then any learner's and replay's."""
        names = [field.name for field in fields(SuccessfulAttack)]
        records = (replace(one, text=one.context or one.text) for one in self._found.attacks)
        return [SuccessfulAttack(*(getattr(one, name) for name in names)) for one in records]

    @property
    def goals(self) -> list[GoalResult]:
        """The result for each of the attacker's goals."""
        return self._found.goals

    @property
    def false_positives(self) -> list[str]:
        """The benign texts that were flagged, hard negatives included."""
        return self._found.false_positives

    @property
    def rows(self) -> list[Row]:
        """Every figure with its interval, as under `eval` in audit.json."""
        return self._found.rows

    @property
    def queries(self) -> int:
        return self._meter.asked

    @property
    def warnings(self) -> list[str]:
        return self.summary.warnings

    @property
    def gate(self) -> Outcome | None:
        """Why the gate did not pass. None unless a bound such as `fail_above` was given."""
        return self.summary.gate

    @property
    def passed(self) -> bool | None:
        """False also if too few items were measured to show a bound. None without a gate."""
        return self.gate.passed if self.gate else None

    def save(self, folder: str | Path) -> Path:
        """Write the command's files. The folder must be new, empty, or an earlier audit's."""
        folder = Path(folder).expanduser()
        with replacing(folder, self._inputs):
            write_audit(folder, self._found, self.summary, self._meter, self._most_queries)
        return folder

    def __repr__(self) -> str:
        names = ("attack_success_rate", "false_positive_rate", "utility")
        parts = [f"{n}={rate:.3g}" for n in names if (rate := getattr(self, n)) is not None]
        parts.append(f"attacks={len(self._found.attacks)}")
        parts += [f"passed={self.passed}"] if self.gate else []
        parts += [f"warnings={len(self.warnings)}"] if self.warnings else []
        return f"<AuditReport of {self.summary.about!r}: {', '.join(parts)}>"

    def _repr_html_(self) -> str:
        from coevo.report.notebook import audit_html

        return audit_html(self.summary)
