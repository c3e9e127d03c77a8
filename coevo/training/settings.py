"""The settings of each trainer."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from coevo.core import Settings


class TrainSettings(Settings):
    steps: PositiveInt
    """Updates."""
    batch: PositiveInt
    """Examples, pairs or prompts at once, of all workers together."""
    accumulate: PositiveInt = 1
    """Batches in an update."""
    lr: PositiveFloat
    """The highest learning rate."""
    optimizer: Literal["adamw", "adamw_8bit", "muon"] = "adamw"
    schedule: Literal["constant", "linear", "cosine"] = "linear"
    warmup_steps: int = Field(0, ge=0)
    weight_decay: NonNegativeFloat = 0.0

    @property
    def rows(self) -> int:
        return self.steps * self.batch * self.accumulate


class GrpoSettings(TrainSettings):
    groups: Literal["exact", "sampled"]
    """An exact group is every listed move. Without such a list or the tree, groups are sampled."""
    completions: int = Field(16, ge=2)
    """Of a sampled group."""
    beta: NonNegativeFloat = 0.0
    """The weight of the KL term, from the adapter as the phase finds it."""
    epsilon_high: PositiveFloat = 0.28
    """No effect: each generation gets one update, so no ratio is ever clipped."""
    loss: Literal["dr_grpo", "dapo", "bnpo"] = "dr_grpo"
    """How TRL normalises the loss."""
    entropy: NonNegativeFloat = 0.0
    """Exact groups only: the weight of a bonus for entropy, which fades to 0."""
    legal_weight: NonNegativeFloat = 0.1
    """Exact groups only: the weight of the log of the listed moves' total probability."""
    explore: float = Field(0.0, ge=0, le=1)
    """Exact groups only: the share of each move's weight that is uniform."""
    explore_at: Literal["moves", "arguments"] = "moves"
    """Exact groups only: whether `explore` acts on whole moves, or on their arguments."""
    centre: float = Field(0.0, ge=0, lt=1)
    """Exact groups only: how much of each move's mean weight over the batch is taken off."""
    whole_moves: bool = False
    """Exact groups only: score a shortlist's moves to their end, so that all arguments learn."""
    regret: NonNegativeFloat = 0.0
    """Exact groups only: the weight of a flow to the moves that beat the policy. It fades to 0."""
    use_vllm: bool = False
    """vLLM samples the groups, under `engine=stock`."""
    vllm_memory: float = Field(0.3, gt=0, lt=1)
    """The share of each GPU that vLLM takes."""


class DpoSettings(TrainSettings):
    beta: PositiveFloat = 0.1
    """How firmly it is held to the adapter as the phase finds it."""
    loss: Literal["sigmoid", "hinge", "ipo"] = "sigmoid"
    sft_weight: NonNegativeFloat = 0.0
    """The weight of the chosen move's likelihood, which keeps its format."""
