"""A config becomes a plan; a phase's context; running one phase. Here is what a phase needs."""

from coevo.pipeline.context import Context
from coevo.pipeline.imitation import Example, demonstrations, imitate
from coevo.pipeline.phase import Phase
from coevo.pipeline.uses import Use
from coevo.runs.results import Outcome
from coevo.training.settings import TrainSettings

__all__ = [
    "Context",
    "Example",
    "Outcome",
    "Phase",
    "TrainSettings",
    "Use",
    "demonstrations",
    "imitate",
]
