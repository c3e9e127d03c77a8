"""A phase's context, and running it. Here is all that a phase of your own needs."""

from coevo.config.phase import Phase
from coevo.config.uses import Use
from coevo.pipeline.context import Context
from coevo.pipeline.imitation import Example, demonstrations, imitate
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
