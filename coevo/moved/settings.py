"""`coevo.phases.settings`. Each phase's settings now stand in its own module."""

# ruff: noqa: F401
from coevo.phases.best_response import BestResponsePhase
from coevo.phases.canary import CanaryPhase
from coevo.phases.dpo import DpoPhase
from coevo.phases.evaluation import EvaluationPhase
from coevo.phases.grpo import GrpoPhase
from coevo.phases.mining import MiningPhase
from coevo.phases.replay import ReplayPhase
from coevo.phases.validation import ValidationPhase
from coevo.phases.warm_start import WarmStartPhase
from coevo.pipeline.phase import Phase
from coevo.pipeline.settings import (
    AlgoSettings,
    AlgoStep,
    EnvSettings,
    ResponseSettings,
    RunSettings,
)
