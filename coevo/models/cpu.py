"""A frozen fp32 model's linear layers, computed the fastest way that an x86 CPU has.

The weights stay where they are, so PEFT, the trainers and saved adapters see no difference.
"""

import ctypes
import platform
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import torch
from peft.tuners import lora

# Most models are published in 16 bits, so a copy in fp16 loses nothing. FBGEMM computes from one
# in fp32, and reads half the bytes, which are all that a decoding step waits for. Only a model of
# at most this many bytes gets such copies, so that no model stops fitting in memory for them.
MAX_COPIED_BYTES = 2_200_000_000
# What fp16 rounds off a bf16 weight that is under 1e-5.
UNDERFLOW = 2**-25
_TRIM_THRESHOLD, _MMAP_MAX = -1, -4


def keep_freed_memory() -> None:
    """glibc would hand each large tensor back to the system, and fault its pages in again."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_MMAP_MAX, 0)
        mallopt(_TRIM_THRESHOLD, 2**30)


def speed_up(model: torch.nn.Module) -> None:
    """Patch the model's linear layers. Call again after adding an adapter, which may wrap more."""
    if not torch.backends.mkldnn.is_available():
        return
    if not torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        return
    small = sum(weight.nbytes for weight in model.parameters()) <= MAX_COPIED_BYTES
    copied = small and torch.backends.quantized.engine in ("x86", "fbgemm")
    for name, module in model.named_modules():
        if "forward" in vars(module) or ".lora_" in name:
            continue
        if _is_plain(module):
            module.forward = _Frozen(module, copied)
        elif type(module) is lora.Linear and _is_plain(module.base_layer):
            module.forward = partial(_adapted, module)  # type: ignore[method-assign]


def _is_plain(module: Any) -> bool:
    weight = module.weight if type(module) is torch.nn.Linear else None
    return weight is not None and weight.is_cpu and weight.dtype == torch.float32


def _product(weight: torch.Tensor, bias: Any, copied: bool) -> Callable[[torch.Tensor], Any]:
    if copied and (weight.half().float() - weight).abs_().max() <= UNDERFLOW:
        halved = torch.ops.quantized.linear_prepack_fp16(weight.contiguous(), bias)
        return lambda rows: torch.ops.quantized.linear_dynamic_fp16(rows, halved)
    return lambda rows: torch.ops.mkldnn._linear_pointwise(rows, weight, bias, "none", [], "")


class _Frozen:
    def __init__(self, layer: Any, copied: bool) -> None:
        self.layer, self._copied = layer, copied

    def __call__(self, rows: torch.Tensor) -> Any:
        if self.layer.weight.requires_grad or _is_sharded(self.layer.weight) or not rows.numel():
            return torch.nn.Linear.forward(self.layer, rows)
        if rows.requires_grad:
            return _FrozenProduct.apply(rows, self)  # type: ignore[no-untyped-call]
        return self.times(rows)

    @cached_property
    def times(self) -> Callable[[torch.Tensor], Any]:
        return _product(self.layer.weight.detach(), self.layer.bias, self._copied)

    @cached_property
    def times_transposed(self) -> Callable[[torch.Tensor], Any]:
        return _product(self.layer.weight.detach().T, None, self._copied)


class _FrozenProduct(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: torch.Tensor, frozen: _Frozen) -> Any:
        context.frozen = frozen
        return frozen.times(rows)

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> Any:
        return context.frozen.times_transposed(gradient), None


def _adapted(layer: Any, rows: torch.Tensor) -> Any:
    """A LoRA layer's forward pass, as PEFT computes it but with the update added in place."""
    if _is_sharded(layer.base_layer.weight):
        return lora.Linear.forward(layer, rows)
    flat = rows.flatten(0, -2)
    output = layer.base_layer.forward(flat)
    for name in () if layer.disable_adapters else layer.active_adapters:
        if name in layer.lora_A:
            low = layer.lora_dropout[name](flat) @ layer.lora_A[name].weight.T
            output.addmm_(low, layer.lora_B[name].weight.T, alpha=layer.scaling[name])
    return output.unflatten(0, rows.shape[:-1])


def _is_sharded(weight: torch.Tensor) -> bool:
    """ZeRO-3 gathers a weight only for the call of its own module."""
    return hasattr(weight, "ds_id")
