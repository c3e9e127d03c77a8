"""Muon, on whole weights and under ZeRO.

Most of an adapter's gradient only shifts how often each move is played. Muon takes equal steps
along all of an update's directions, so the weak ones that depend on the prompt are learned in far
fewer examples.
"""

from collections.abc import Sequence
from typing import Any

import torch

from coevo.training.settings import TrainSettings

# Short, as a phase may have only a few dozen steps.
MUON_MOMENTUM = 0.8


class Muon(torch.optim.Muon):
    def __init__(self, weights: Sequence[torch.Tensor], settings: TrainSettings) -> None:
        super().__init__(
            weights,
            lr=settings.lr,
            momentum=MUON_MOMENTUM,
            weight_decay=settings.weight_decay,
            adjust_lr_fn="match_rms_adamw",
        )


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
