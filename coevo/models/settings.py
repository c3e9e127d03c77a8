"""Which base model to load, and the shape of its adapters."""

from typing import Literal

from pydantic import Field, PositiveInt

from coevo.core import Settings

EngineName = Literal["tree", "stock", "unsloth"]
TARGET_KEY = "env.target_model"


class LoraSettings(Settings):
    """`depth` is the share of layers, from the top, with adapters. Backward passes end there."""

    r: PositiveInt
    alpha: PositiveInt
    dropout: float = Field(0.0, ge=0, lt=1)
    depth: float = Field(1.0, gt=0, le=1)
    targets: tuple[str, ...] | Literal["all-linear"] = "all-linear"


class ModelSettings(Settings):
    """`name` is a hub name or a folder. With `tiny`, only its tokenizer is used.

    `trust_remote_code` lets the model's repository run code of its own here.
    """

    name: str
    revision: str | None = None
    tiny: bool = False
    trust_remote_code: bool = False
    dtype: Literal["auto", "float32", "bfloat16"] = "auto"
    load_in_4bit: bool = False
    activation_checkpointing: bool = False
    pack_tokens: PositiveInt = 768
