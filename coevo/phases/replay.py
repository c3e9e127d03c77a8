"""SFT on the failures of all rounds, among fresh correct play that keeps them from skewing it."""

from random import Random
from typing import Literal

from pydantic import Field

from coevo.core import derive_seed
from coevo.pipeline import (
    Context,
    Example,
    Outcome,
    Phase,
    TrainSettings,
    Use,
    demonstrations,
    imitate,
)
from coevo.runs.records import read_records
from coevo.runs.results import FAILURES, Failure


class ReplayPhase(TrainSettings, Phase):
    kind: Literal["replay"]
    newest_first: bool = False
    """Older failures only fill what the newest leave of `mined_share`."""
    scripted_share: float = Field(0.0, ge=0, le=1)
    """Of the fresh play, that against the sparring script, which a narrowing opponent is not."""
    mined_share: float = Field(0.3, ge=0, le=1)
    """Of the examples, the mined failures."""

    def run(self, context: Context) -> Outcome:
        failures = self._failures(context)
        count = round(self.mined_share * self.rows) if failures else 0
        repeated = (failures[i % len(failures)] for i in range(count))
        mined = [Example(failure.position, failure.right_move, mined=True) for failure in repeated]
        scripted = round(self.scripted_share * (self.rows - count))
        fresh = demonstrations(context, self.rows - count - scripted, context.seed)
        seed = derive_seed(context.seed, "scripted")
        fresh += demonstrations(context.against_scripts(), scripted, seed)
        return imitate(context, self, mined + fresh)

    def check(self, use: Use) -> None:
        use.need_teacher()

    def _failures(self, context: Context) -> list[Failure]:
        """Shuffled, but for the newest if they come first: those stay worst first."""
        mined = [read_records(path, Failure) for path in context.files(FAILURES)]
        first = mined.pop() if self.newest_first and mined else []
        rest = [failure for failures in mined for failure in failures]
        Random(context.seed).shuffle(rest)
        return first + rest
