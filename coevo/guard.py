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

__all__ = ["Guard", "Verdict"]


class Guard(LocalDefender):
    """The defender in the folder of a run of `env=guard`, or of its export.

    A text is flagged if its score is above `threshold`, which is set for the false positive rate
    `false_reject`: by default the run's. `shipped` says which of a run's rounds it is.
    """

    def __init__(self, source: str | Path, false_reject: float | None = None) -> None:
        # As a path, so that a mistyped folder is never fetched from the hub.
        own = load_defender(Path(source), false_reject=false_reject)
        super().__init__(
            **{field.name: getattr(own, field.name) for field in fields(LocalDefender)}
        )
        # Refuse a source that is no guard, or has no usable threshold, before the first text.
        self._batch_verdicts()
        if not self.reading:
            raise UserError(
                f"{source} is no run or export of a guard; load_defender takes any model"
            )
        self.threshold = probability(self.reading.calibration.threshold(false_reject))
        self.promise = self.reading.calibration.promise(false_reject)
        self.shipped = self.run.shipped if self.run else ""
