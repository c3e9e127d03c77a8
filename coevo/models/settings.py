"""Which base model to load, and the shape of its adapters."""

from typing import Literal

from pydantic import Field, PositiveInt

from coevo.core import Settings

EngineName = Literal["tree", "stock", "unsloth"]
TARGET_KEY = "env.target_model"


class LoraSettings(Settings):
    r: PositiveInt
    """Each adapter's rank."""
    alpha: PositiveInt
    dropout: float = Field(0.0, ge=0, lt=1)
    depth: float = Field(1.0, gt=0, le=1)
    """The share of layers, from the top, with adapters. Backward passes end there."""
    targets: tuple[str, ...] | Literal["all-linear"] = "all-linear"
    """The linear layers that get adapters."""


class ModelSettings(Settings):
    name: str
    """Any causal LM with a chat template, by hub name or folder."""
    revision: str | None = None
    """Its commit on the hub; by default the newest."""
    tiny: bool = False
    """Two random layers with its tokenizer, for tests."""
    trust_remote_code: bool = False
    """Let the model's repository run code of its own here."""
    dtype: Literal["auto", "float32", "bfloat16"] = "auto"
    """`auto` is `bfloat16` on a GPU that has it."""
    load_in_4bit: bool = False
    """Load the base as NF4. It needs the extra `bitsandbytes`."""
    activation_checkpointing: bool = False
    """Run layers again in the backward pass, to save memory."""
    pack_tokens: PositiveInt = 768
    """The distinct tokens in one pass of the tree."""
