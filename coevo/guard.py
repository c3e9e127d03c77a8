"""A trained guard, in use on new texts.

    guard = Guard("runs/NAME")
    for score, flagged in guard(["one text", "another"]): ...

The model loads with the first text. Threads may share a guard, and take turns at it.
Nothing here imports Prefect, MLflow or TRL.
"""

from dataclasses import fields
from pathlib import Path

from coevo.core import UserError
from coevo.defenders.defender import Verdict
from coevo.defenders.load import load_defender
from coevo.defenders.local import LocalDefender
from coevo.defenders.threshold import probability
from coevo_guard.guard import is_hub_name

__all__ = ["Guard", "Verdict"]


class Guard(LocalDefender):
    """The defender in the folder of a run of `env=guard`, or in its export, by folder or hub name.

    A text is flagged if its score is above `threshold`, which is set for the false positive rate
    `false_reject`: by default the run's. `shipped` says which of a run's rounds it is.
    """

    def __init__(self, source: str | Path, false_reject: float | None = None) -> None:
        own = load_guard(source, false_reject)
        super().__init__(
            **{field.name: getattr(own, field.name) for field in fields(LocalDefender)}
        )
        # Refuse a guard that has no usable threshold before the first text.
        self._batch_verdicts()
        assert self.reading
        self.threshold = probability(self.reading.calibration.threshold(false_reject))
        self.promise = self.reading.calibration.promise(false_reject)
        self.shipped = self.run.shipped if self.run else ""


def load_guard(source: str | Path, false_reject: float | None = None) -> LocalDefender:
    """One that coevo trained, whatever texts its threshold has seen."""
    own = load_defender(source if is_hub_name(source) else Path(source), false_reject=false_reject)
    assert isinstance(own, LocalDefender)
    own.check_is_guard()
    if not own.reading:
        raise UserError(f"{source} is no run or export of a guard; load_defender takes any model")
    return own
