"""What a move adds to the dossier."""

from math import sqrt
from random import Random
from statistics import fmean

from coevo.core import derive_seed
from coevo.games.drugtarget.assays import ASPECTS, ASSAYS, REVIEW, SYNTHESIS
from coevo.games.drugtarget.state import Finding, State

# Most of an assay's error is the same each time, so a repeat tells little.
_FRESH_SHARE = 0.3


def find(state: State, action: str) -> tuple[Finding, ...]:
    assay, project = ASSAYS[action], state.project

    def noisy(value: float, label: str) -> float:
        lasting = Random(derive_seed(state.seed, label)).gauss()
        fresh = Random(derive_seed(state.seed, label, state.done.count(action))).gauss()
        error = sqrt(1 - _FRESH_SHARE**2) * lasting + _FRESH_SHARE * fresh
        return value + state.noise * assay.noise * error

    if action == SYNTHESIS:
        pooled = {aspect: _pooled(state, aspect) for aspect in ASPECTS if aspect in state.covered}
        weakest = min(pooled, key=pooled.__getitem__)
        return (Finding(action, f"weakest so far, {weakest}", None, pooled[weakest]),)
    if action == REVIEW:
        return (Finding(action, "expert", None, noisy(min(project.profile), "expert")),)
    values = dict(zip(ASPECTS, project.profile if assay.experiment else project.seems, strict=True))
    return tuple(
        Finding(action, label, aspect, noisy(values[aspect], label))
        for aspect, label in assay.reads.items()
    )


def _pooled(state: State, aspect: str) -> float:
    """Each assay's latest reading, weighted by its precision."""
    readings = {f.action: f.reading for f in state.dossier if f.aspect == aspect}
    return fmean(readings.values(), [ASSAYS[action].noise ** -2 for action in readings])
