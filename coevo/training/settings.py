"""The settings of each trainer."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from coevo.core import Settings
from coevo.core.settings import fixed

Optimizer = Literal["adamw", "adamw_8bit", "muon"]
Schedule = Literal["constant", "linear", "cosine"]


class TrainSettings(Settings):
    steps: PositiveInt
    """The number of optimizer updates."""
    batch: PositiveInt
    """The examples, pairs or prompts in a batch, over all workers."""
    accumulate: PositiveInt = 1
    """The batches whose gradients are accumulated for one update."""
    lr: PositiveFloat
    """The peak learning rate."""
    optimizer: Optimizer = "adamw"
    """The optimizer. `adamw` for DPO and a phase of your own, and `muon` for the rest."""
    schedule: Schedule = "linear"
    """How the learning rate falls over the phase."""
    warmup_steps: int = Field(0, ge=0)
    """The updates over which the learning rate rises to its peak."""
    weight_decay: NonNegativeFloat = 0.0
    """The optimizer's weight decay."""

    @property
    def rows(self) -> int:
        return self.steps * self.batch * self.accumulate


class GrpoSettings(TrainSettings):
    groups: Literal["exact", "sampled"] = "exact"
    """`exact` scores every listed move. Without a list, or `engine=tree`, groups are sampled."""
    completions: int = Field(16, ge=2)
    """The completions in a sampled group."""
    beta: NonNegativeFloat = 0.0
    """The weight of the KL penalty, against the adapter at the start of the phase."""
    loss: Literal["dr_grpo", "dapo", "bnpo"] = "dr_grpo"
    """TRL's `loss_type`, which says how the loss is normalised."""
    entropy: NonNegativeFloat = 0.5
    """With exact groups, the weight of an entropy bonus, which fades to 0."""
    legal_weight: NonNegativeFloat = 0.1
    """With exact groups, the weight of a bonus for the total probability of the legal moves."""
    explore: float = Field(0.0, ge=0, le=1)
    """With exact groups, the share of a uniform policy in the weights, so rare moves learn."""
    explore_at: Literal["moves", "arguments"] = fixed("moves")
    centre: float = Field(0.0, ge=0, lt=1)
    """With exact groups, the share of each move's batch-mean advantage that is subtracted."""
    whole_moves: bool = False
    """With exact groups, score a shortlist's moves to their last token, so all arguments learn."""
    regret: NonNegativeFloat = 0.0
    """With exact groups, the weight of a pull to moves that beat the policy. It fades to 0."""
    use_vllm: bool = False
    """Sample the groups with vLLM. It needs `engine=stock`."""
    vllm_memory: float = Field(0.3, gt=0, lt=1)
    """The share of each GPU's memory that vLLM takes."""


class DpoSettings(TrainSettings):
    beta: PositiveFloat = 0.1
    """DPO's beta. The reference is the adapter at the start of the phase."""
    loss: Literal["sigmoid", "hinge", "ipo"] = "sigmoid"
    """TRL's `loss_type` for DPO."""
    sft_weight: NonNegativeFloat = 1.0
    """The weight of an SFT loss on the chosen move, which keeps moves well-formed."""
