"""The settings of each trainer."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from coevo.core import Settings


class TrainSettings(Settings):
    """An update sees `batch` × `accumulate` rows: examples, pairs or prompts."""

    steps: PositiveInt
    batch: PositiveInt
    accumulate: PositiveInt = 1
    lr: PositiveFloat
    optimizer: Literal["adamw", "adamw_8bit", "muon"] = "adamw"
    schedule: Literal["constant", "linear", "cosine"] = "linear"
    warmup_steps: int = Field(0, ge=0)
    weight_decay: NonNegativeFloat = 0.0

    @property
    def rows(self) -> int:
        return self.steps * self.batch * self.accumulate


class GrpoSettings(TrainSettings):
    """`entropy` (fading to 0), `legal_weight`, `explore` and `centre` act on exact groups only.

    With `use_vllm`, vLLM samples for engine=stock, in the share `vllm_memory` of each GPU.
    """

    groups: Literal["exact", "sampled"]
    completions: int = Field(16, ge=2)
    beta: NonNegativeFloat = 0.0
    epsilon_high: PositiveFloat = 0.28
    loss: Literal["dr_grpo", "dapo", "bnpo"] = "dr_grpo"
    entropy: NonNegativeFloat = 0.0
    legal_weight: NonNegativeFloat = 0.1
    explore: float = Field(0.0, ge=0, le=1)
    explore_at: Literal["moves", "arguments"] = "moves"
    centre: float = Field(0.0, ge=0, lt=1)
    use_vllm: bool = False
    vllm_memory: float = Field(0.3, gt=0, lt=1)


class DpoSettings(TrainSettings):
    """`sft_weight` adds the chosen move's likelihood to the loss, which keeps its format."""

    beta: PositiveFloat = 0.1
    loss: Literal["sigmoid", "hinge", "ipo"] = "sigmoid"
    sft_weight: NonNegativeFloat = 0.0
