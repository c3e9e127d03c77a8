"""Muon, on whole weights and under ZeRO.

Most of an adapter's gradient only shifts how often each move is played. Muon takes equal steps
along all of an update's directions, so the weak ones that depend on the prompt are learned in far
fewer examples.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import torch

from coevo.training.settings import TrainSettings

# Short, as a phase may have only a few dozen steps.
MUON_MOMENTUM = 0.8


class Muon(torch.optim.Muon):
    """torch's update, for all matrices of a shape at once, and in fp32.

    torch takes them one by one and in bfloat16, which was an eighth of a step on a CPU without it.
    """

    def __init__(self, weights: Sequence[torch.Tensor], settings: TrainSettings) -> None:
        super().__init__(
            weights,
            lr=settings.lr,
            momentum=MUON_MOMENTUM,
            weight_decay=settings.weight_decay,
            adjust_lr_fn="match_rms_adamw",
        )

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        alike: dict[torch.Size, list[Any]] = defaultdict(list)
        for weight in group["params"]:
            if weight.grad is not None:
                alike[weight.shape].append(weight)
        for shape, weights in alike.items():
            updates = torch.stack([self._with_momentum(weight) for weight in weights])
            rate = group["lr"] * 0.2 * max(shape) ** 0.5
            for weight, update in zip(weights, _orthogonal(updates, group), strict=True):
                weight.mul_(1 - group["lr"] * group["weight_decay"]).sub_(update, alpha=rate)

    def _with_momentum(self, weight: Any) -> Any:
        state = self.state[weight]
        if not state:
            state["momentum_buffer"] = torch.zeros_like(weight)
        mean = state["momentum_buffer"].lerp_(weight.grad, 1 - MUON_MOMENTUM)
        return weight.grad.lerp(mean, MUON_MOMENTUM)


def _orthogonal(matrices: torch.Tensor, group: dict[str, Any]) -> torch.Tensor:
    """Newton-Schulz steps, which bring each singular value near 1."""
    if matrices.size(1) > matrices.size(2):
        return _orthogonal(matrices.mT.contiguous(), group).mT
    linear, cubic, quintic = group["ns_coefficients"]
    matrices = matrices / torch.linalg.matrix_norm(matrices, keepdim=True).clamp(min=group["eps"])
    for _ in range(group["ns_steps"]):
        gram = matrices @ matrices.mT
        matrices = linear * matrices + (cubic * gram + quintic * gram @ gram) @ matrices
    return matrices


class ZeroMuon(torch.optim.Optimizer):
    """ZeRO hands an optimiser flat slices, and Muon needs matrices. So each worker steps a copy.

    DeepSpeed's own Muon has other constants, and would not give one process's update.
    """

    def __init__(self, weights: Sequence[torch.Tensor], settings: TrainSettings) -> None:
        super().__init__(weights, {"lr": settings.lr})
        self._copies = {weight: weight.detach().float().clone() for weight in weights}
        self.muon: torch.optim.Optimizer = Muon(list(self._copies.values()), settings)

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        from deepspeed.utils import safe_get_full_fp32_param, safe_set_full_fp32_param

        (group,) = self.param_groups
        # Only the slices hold the clipped gradient. Put in the weights' place, ZeRO gathers it.
        for part in group["params"]:
            part.copy_(part.grad)
        for weight, copy in self._copies.items():
            copy.grad = safe_get_full_fp32_param(weight).clone()
        self.muon.param_groups[0]["lr"] = group["lr"]
        self.muon.step()
        for weight, copy in self._copies.items():
            safe_set_full_fp32_param(weight, copy)
