"""A trainer's weights and optimiser state between two steps, as safetensors.

The trainer's own checkpoints hold pickles, and under DeepSpeed they would miss `ZeroMuon`'s state.
"""

from dataclasses import dataclass
from typing import Any

import torch
from safetensors.torch import load, save

from coevo.core import ProcessGroup
from coevo.training.optimizers import ZeroMuon
from coevo.training.precision import trainable, trained

_WHOLE = "all"


@dataclass(frozen=True)
class Snapshot:
    step: int
    tensors: bytes


def take(trainer: Any, world: ProcessGroup) -> bytes:
    """Copy the weights and the optimiser's state. Every worker must call it."""
    optimizer, stepped, owner = _optimizer(trainer, world)
    state = {
        f"{owner}/{index}/{name}/{type(value).__name__}": _plain(torch.as_tensor(value))
        for index, tensor in enumerate(stepped)
        for name, value in optimizer.state.get(tensor, {}).items()
    }
    if owner != _WHOLE:
        state = dict(world.gather(list(state.items())))
    weights = trained(trainer.accelerator.unwrap_model(trainer.model), world)
    return save({name: _plain(weight) for name, weight in weights.items()} | state)


def restore_weights(trainer: Any, snapshot: Snapshot) -> None:
    """Call after the trainer has copied its reference adapter, and before DeepSpeed shards."""
    saved = load(snapshot.tensors)
    for name, weight in trainable(trainer.model).items():
        weight.detach().copy_(saved[name])


def restore_optimizer(trainer: Any, snapshot: Snapshot, world: ProcessGroup) -> None:
    optimizer, stepped, owner = _optimizer(trainer, world)
    for key, value in load(snapshot.tensors).items():
        if key.startswith(f"{owner}/"):
            _, index, name, kind = key.split("/")
            tensor = stepped[int(index)]
            restored = int(value) if kind == "int" else value.to(tensor.device, copy=True)
            optimizer.state[tensor][name] = restored


def _optimizer(trainer: Any, world: ProcessGroup) -> tuple[Any, list[torch.Tensor], str]:
    """The one inside all wrappers, the tensors that it steps, and whose share they are."""
    optimizer, slices = trainer.optimizer, None
    while hasattr(optimizer, "optimizer"):
        # ZeRO-3 lends its optimiser the slices only for the length of a step.
        slices = getattr(optimizer, "fp32_partitioned_groups_flat", slices)
        optimizer = optimizer.optimizer
    owner = str(world.rank) if world.zero else _WHOLE
    if isinstance(optimizer, ZeroMuon):
        optimizer, slices, owner = optimizer.muon, None, _WHOLE
    listed = [tensor for group in optimizer.param_groups for tensor in group["params"]]
    return optimizer, slices or listed, owner


def _plain(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.detach().to("cpu", copy=True).contiguous()
