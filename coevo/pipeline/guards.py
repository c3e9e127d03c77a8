"""How a guard reads and decides, outside the run that trained it."""

from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from scipy.special import logit

from coevo.core import Policy, Screen, UserError
from coevo.evaluation.screening import AtThreshold, at_threshold
from coevo.evaluation.threshold import Calibration
from coevo.models.settings import FIXED_DAY, DefenderSettings
from coevo.pipeline.settings import StoredSettings
from coevo.runs.records import read_json
from coevo.runs.run import Run

READING = "guard.json"
THRESHOLD = 0.5


@dataclass(frozen=True)
class Reading:
    """What a guard needs beside its weights. `revision` is that of an adapter's base."""

    window: int | None
    calibration: Calibration
    flags: tuple[str, ...] = ()
    revision: str | None = None
    day: date = FIXED_DAY


def reading_of(run: Run, settings: StoredSettings) -> Reading | None:
    """If the run trained a guard."""
    if not (run.evaluation / READING).exists():
        return None
    reading, role = read_json(run.evaluation / READING, Reading), settings.env.defender
    revision = settings.pinned_base(run, role).revision
    return replace(reading, flags=settings.defender.flags, revision=revision, day=run.manifest.day)


def exported_reading(defender: DefenderSettings) -> Reading | None:
    path = Path(defender.adapter or defender.model or "") / READING
    return read_json(path, Reading) if defender.key and path.is_file() else None


def given_guard(screen: Screen, policy: Policy, defender: DefenderSettings) -> AtThreshold:
    """As it came: it is never calibrated, and reads in windows only if it is an export."""
    own, threshold = exported_reading(defender), defender.threshold
    if threshold is not None and not 0 <= threshold <= 1:
        raise UserError(
            f"defender.threshold: a model's scores lie from 0 to 1, and not {threshold}"
        )
    limit = float(logit(THRESHOLD if threshold is None else threshold))
    if own and threshold is None:
        limit = own.calibration.threshold()
    return at_threshold(screen, policy, own.window if own else None, limit)
