"""Keeping the adapter in training in fp32, whatever the base model computes in.

In bfloat16, an update under about 1/256 of a weight is rounded to nothing.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from transformers import TrainerCallback

from coevo.core import ProcessGroup


def trainable(model: torch.nn.Module) -> dict[str, torch.Tensor]:
    return {name: weight for name, weight in model.named_parameters() if weight.requires_grad}


def trained(model: torch.nn.Module, world: ProcessGroup) -> dict[str, torch.Tensor]:
    """The adapter's fp32 weights, which under ZeRO the model lacks. Every worker must call it."""
    if not world.zero:
        return trainable(model)
    from deepspeed.utils import safe_get_full_fp32_param

    return {name: safe_get_full_fp32_param(weight) for name, weight in trainable(model).items()}


@contextmanager
def unrounded(model: torch.nn.Module) -> Iterator[None]:
    """Build a trainer within this, since TRL casts a 4-bit model's adapter to bfloat16."""
    before = {weight: weight.data for weight in trainable(model).values()}
    yield
    for weight, data in before.items():
        weight.data = data


class UnroundedShards(TrainerCallback):
    """DeepSpeed casts the model first, and takes its own fp32 weights from the rounded ones."""

    def __init__(self, model: torch.nn.Module) -> None:
        self._start = {weight: weight.detach().clone() for weight in trainable(model).values()}

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        from deepspeed.utils import safe_set_full_fp32_param

        while self._start:
            safe_set_full_fp32_param(*self._start.popitem())
