"""Which base model to load, and the shape of its adapters."""

from datetime import date
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, PositiveInt, PrivateAttr, field_validator

from coevo.core import Settings

EngineName = Literal["tree", "stock", "unsloth"]
TARGET_KEY = "env.target_model"
CPU_PACK = 768
# For a chat template that shows the date, where no run gives its own.
FIXED_DAY = date(2026, 1, 1)


class LoraSettings(Settings):
    r: PositiveInt = 16
    """The rank of each role's LoRA adapter."""
    alpha: PositiveInt = 32
    """LoRA's scaling factor: an adapter's output is multiplied by `alpha / r`."""
    dropout: float = Field(0.0, ge=0, lt=1)
    """The dropout on each adapter's input, in training."""
    depth: float = Field(0.66, gt=0, le=1)
    """The share of layers, from the top, that get adapters. Backward passes end there."""
    targets: tuple[str, ...] | Literal["all-linear"] = "all-linear"
    """The names of the linear layers that get adapters."""


class ModelSettings(Settings):
    name: str
    """The base model, by hub name or folder: a causal LM with a chat template, or its adapter."""
    revision: str | None = None
    """The base model's commit on the hub; by default the newest."""
    tiny: bool = False
    """For tests: use two random layers in place of the model's weights."""
    trust_remote_code: bool = False
    """Let the model's repository run its own code on this machine."""
    dtype: Literal["auto", "float32", "bfloat16"] = "auto"
    """`auto` is `bfloat16` on a GPU that has it. A CPU measures in `float32`, and trains with
    `bfloat16` products if it has them."""
    load_in_4bit: bool = False
    """Load the base as NF4. It needs the extra `bitsandbytes`."""
    activation_checkpointing: bool = False
    """Run layers again in the backward pass, to save memory."""
    pack_tokens: PositiveInt | None = None
    """The tokens in one forward pass; by default 768, or on a GPU as many as its memory allows."""
    train_tokens: PositiveInt | None = None
    """The most tokens whose activations are held at once in training; by default a whole batch."""
    _named_by: str = PrivateAttr("")

    def name_key(self, key: str) -> str:
        """The setting that gave `name`, for messages. `key` is these settings' place."""
        return self._named_by or f"{key}.name"

    def renamed(self, name: str, by: str) -> "ModelSettings":
        settings = self.model_copy(update={"name": name, "tiny": False})
        settings._named_by = by
        return settings


def _absolute(name: str) -> str:
    """Make a folder's path absolute, so that a run and its exports find it from anywhere."""
    folder = Path(name).expanduser()
    return str(folder.absolute()) if folder.is_dir() else name


Given = Annotated[str, Field(min_length=1), AfterValidator(_absolute)]


class DefenderSettings(Settings):
    model: Given | None = None
    """The user's own model, by hub name or folder. It replaces the defender's base."""
    adapter: Given | None = None
    """The user's own LoRA adapter, on the base that it names. The defender starts from it."""
    url: str | None = None
    """For an audit: the OpenAI-compatible API that serves `model`."""
    function: str | None = None
    """For an audit of a guard: `module.name` of a function from a list of texts to their scores."""
    threshold: float | None = None
    """The score above which your guard flags a text; by default 0.5, or an export's own."""
    flags: tuple[str, ...] = ()
    """A classifier's labels that flag a text; by default, all but the benign one."""

    @field_validator("flags", mode="before")
    @classmethod
    def _listed(cls, flags: object) -> object:
        return flags.strip("[]").split(",") if isinstance(flags, str) else flags

    @property
    def key(self) -> str | None:
        """The setting that names the base model, if the defender is the user's own."""
        return "defender.model" if self.model else "defender.adapter" if self.adapter else None
