"""A frozen fp32 model's linear layers, computed the fastest way that an x86 CPU has.

The weights stay where they are, so PEFT, the trainers and saved adapters see no difference.
"""

import ctypes
import platform
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from peft.tuners import lora

# Most models are published in 16 bits, so a copy in fp16 loses nothing. FBGEMM computes from one
# in fp32, and reads half the bytes, which are all that a decoding step waits for. Only a model of
# at most this many bytes gets such copies, so that no model stops fitting in memory for them.
MAX_COPIED_BYTES = 2_200_000_000
# What fp16 rounds off a bf16 weight that is under 1e-5.
UNDERFLOW = 2**-25
# The number of rows for which oneDNN lays out a weight in bf16.
_USUAL_ROWS = 256
_TRIM_THRESHOLD, _MMAP_MAX = -1, -4

Product = Callable[[torch.Tensor], Any]


class Rounding:
    """While it is `on`, a model's frozen layers round their inputs to bf16, as they do on a GPU."""

    on = False

    @contextmanager
    def switched(self, on: bool) -> Iterator[None]:
        before, self.on = self.on, on
        try:
            yield
        finally:
            self.on = before


def gains_from_bf16(model: torch.nn.Module) -> bool:
    """Whether the CPU has bf16 instructions, and bf16 copies of the weights would lose nothing."""
    weights = (m.weight for n, m in model.named_modules() if _is_plain(m) and ".lora_" not in n)
    return (
        has_bf16()
        and _is_small(model)
        and all(weight.bfloat16().float().equal(weight) for weight in weights)
    )


def has_bf16() -> bool:
    native = torch.cpu.get_capabilities().get("avx512_bf16")
    return bool(native) and torch.backends.mkldnn.is_available()


def keep_freed_memory() -> None:
    """glibc would hand each large tensor back to the system, and fault its pages in again."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_MMAP_MAX, 0)
        mallopt(_TRIM_THRESHOLD, 2**30)


def speed_up(model: torch.nn.Module, rounding: Rounding | None = None) -> None:
    """Patch the model's linear layers. Call again after adding an adapter, which may wrap more."""
    if not torch.backends.mkldnn.is_available():
        return
    if not torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        return
    copied = _is_small(model) and torch.backends.quantized.engine in ("x86", "fbgemm")
    for name, module in model.named_modules():
        if "forward" in vars(module) or ".lora_" in name:
            continue
        if _is_plain(module):
            module.forward = _Frozen(module, copied, rounding or Rounding())
        elif type(module) is lora.Linear and _is_plain(module.base_layer):
            module.forward = partial(_adapted, module)  # type: ignore[method-assign]


def _is_small(model: torch.nn.Module) -> bool:
    return sum(weight.nbytes for weight in model.parameters()) <= MAX_COPIED_BYTES


def _is_plain(module: Any) -> bool:
    weight = module.weight if type(module) is torch.nn.Linear else None
    return weight is not None and weight.is_cpu and weight.dtype == torch.float32


def _product(weight: torch.Tensor, bias: Any, copied: bool) -> Product:
    if copied and (weight.half().float() - weight).abs_().max() <= UNDERFLOW:
        halved = torch.ops.quantized.linear_prepack_fp16(weight.contiguous(), bias)
        return lambda rows: torch.ops.quantized.linear_dynamic_fp16(rows, halved)
    return lambda rows: torch.ops.mkldnn._linear_pointwise(rows, weight, bias, "none", [], "")


def _rounded_product(weight: torch.Tensor, bias: Any) -> Product:
    packed = torch.ops.mkldnn._reorder_linear_weight(weight.bfloat16().contiguous(), _USUAL_ROWS)

    def product(rows: torch.Tensor) -> Any:
        output = torch.ops.mkldnn._linear_pointwise(rows.bfloat16(), packed, None, "none", [], "")
        return output.float() if bias is None else output.float().add_(bias)

    return product


class _Frozen:
    def __init__(self, layer: Any, copied: bool, rounding: Rounding) -> None:
        self.layer, self._copied, self._rounding = layer, copied, rounding
        self._products: dict[tuple[bool, bool], Product] = {}

    def __call__(self, rows: torch.Tensor) -> Any:
        if self.layer.weight.requires_grad or _is_sharded(self.layer.weight) or not rows.numel():
            return torch.nn.Linear.forward(self.layer, rows)
        if rows.requires_grad:
            return _FrozenProduct.apply(rows, self)  # type: ignore[no-untyped-call]
        return self.times(rows)

    def times(self, rows: torch.Tensor, transposed: bool = False) -> Any:
        """Each copy of the weight is made when it is first needed."""
        if (key := (transposed, self._rounding.on)) not in self._products:
            weight, bias = self.layer.weight.detach(), self.layer.bias
            weight, bias = (weight.T, None) if transposed else (weight, bias)
            self._products[key] = (
                _rounded_product(weight, bias)
                if self._rounding.on
                else _product(weight, bias, self._copied)
            )
        return self._products[key](rows)


class _FrozenProduct(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: torch.Tensor, frozen: _Frozen) -> Any:
        context.frozen = frozen
        return frozen.times(rows)

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> Any:
        return context.frozen.times(gradient, transposed=True), None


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
