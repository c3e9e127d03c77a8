"""From a model's policy to the detector that it is deployed as."""

from dataclasses import replace

from scipy.special import logit

from coevo.core import Detection, Policy, UserError
from coevo.defenders.defender import THRESHOLD
from coevo.defenders.detector import Detector
from coevo.defenders.reading import Reading
from coevo.models.settings import DefenderSettings


def stored_detector(
    detection: Detection,
    policy: Policy,
    reading: Reading,
    threshold: float | None = None,
    false_rate: float | None = None,
) -> Detector:
    """A detector that coevo trained, with the windows and the calibration of its run."""
    calibration = reading.calibration
    fixed = calibration.threshold(false_rate) if threshold is None else as_log_odds(threshold)
    as_stored = replace(
        detection,
        window=reading.window,
        scripts=reading.scripts,
        skips_fillers=reading.skips_fillers,
    )
    return Detector.of(as_stored, policy, fixed, calibration)


def foreign_guard(detection: Detection, policy: Policy, given: DefenderSettings) -> Detector:
    """A guard that coevo did not train. It is never calibrated, and reads each text whole.

    Raises `NoVerdicts` for a causal LM whose verdict words are unknown.
    """
    from coevo.defenders.generative import generative_guard
    from coevo.play.model_policy import ModelPolicy

    fixed = as_log_odds(THRESHOLD if given.threshold is None else given.threshold)
    if isinstance(policy, ModelPolicy):
        name = f"{given.key}: {given.adapter or given.model}"
        policy = generative_guard(policy, detection, given.flags, name)
    return replace(Detector.of(replace(detection, window=None), policy, fixed), verbatim=True)


def as_log_odds(threshold: float) -> float:
    if not 0 <= threshold <= 1:
        raise UserError(
            f"defender.threshold: a model's scores lie from 0 to 1, and not {threshold}"
        )
    return float(logit(threshold))
