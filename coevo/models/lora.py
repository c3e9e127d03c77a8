"""Which of a model's layers get an adapter."""

import math
import re
from typing import Any

import torch
from peft import LoraConfig
from transformers.pytorch_utils import Conv1D

from coevo.core import UserError
from coevo.models.settings import LoraSettings


def lora_config(lora: LoraSettings, base: Any) -> LoraConfig:
    linear = [
        name
        for name, module in base.named_modules()
        if isinstance(module, torch.nn.Linear | Conv1D)
        and module is not base.get_output_embeddings()
    ]
    language = set(base.get_decoder().modules())
    fit = [name for name in linear if base.get_submodule(name) in language and _called(base, name)]
    kinds = set(map(_kind, fit))
    targets = kinds if lora.targets == "all-linear" else set(lora.targets)
    if not targets or targets - kinds:
        raise UserError(f"lora.targets: choose among this model's {', '.join(sorted(kinds))}")
    layers = base.config.get_text_config().num_hidden_layers
    first = layers - math.ceil(lora.depth * layers)
    where: dict[str, Any] = {
        # PEFT refuses `all-linear` together with a choice of layers.
        "target_modules": sorted(targets),
        "layers_to_transform": list(range(first, layers)) if first else None,
    }
    if targets.intersection(map(_kind, set(linear) - set(fit))):
        # A short name would also match, say, the layers of a vision tower.
        chosen = (name for name in fit if _kind(name) in targets and _layer(name) >= first)
        where = {"target_modules": "|".join(map(re.escape, chosen))}
    return LoraConfig(
        task_type="CAUSAL_LM", r=lora.r, lora_alpha=lora.alpha, lora_dropout=lora.dropout, **where
    )


def _called(base: Any, name: str) -> bool:
    """Whether a layer's forward is called. A state-space mixer reads most weights directly."""
    is_mixer = hasattr(base.get_submodule(name.rpartition(".")[0]), "A_log")
    return not is_mixer or _kind(name).startswith("in_proj")


def _kind(name: str) -> str:
    return name.rpartition(".")[2]


def _layer(name: str) -> int:
    return next((int(part) for part in name.split(".") if part.isdigit()), 0)
