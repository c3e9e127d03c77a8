"""In the last layer, a token that predicts nothing needs only its key and its value."""

from typing import Any

import torch

from coevo.models.attention import TREE

# These modules treat each token independently. In a model that names them otherwise, nothing is
# skipped.
_SKIPPABLE = ("self_attn.q_proj", "self_attn.o_proj", "mlp")


class _Skipping:
    def __init__(self) -> None:
        self._kept_N: torch.Tensor | None = None
        self._tokens = 0

    def enter(self, attention: Any, args: Any, kwargs: dict[str, Any]) -> None:
        self._kept_N = kwargs[TREE].kept_N if TREE in kwargs else None

    def gather(self, part: Any, args: tuple[torch.Tensor, ...]) -> Any:
        self._tokens = 0
        if self._kept_N is None or len(args) != 1 or args[0].dim() != 3:
            return None
        self._tokens = args[0].size(1)
        return args[0].index_select(1, self._kept_N)

    def scatter(self, part: Any, args: Any, output: Any) -> Any:
        if self._kept_N is None or not self._tokens:
            return None
        first, *rest = output if isinstance(output, tuple) else (output,)
        whole = first.new_zeros(1, self._tokens, first.size(2)).index_copy(1, self._kept_N, first)
        return (whole, *rest) if rest else whole


def skip_unused_rows(layer: torch.nn.Module) -> None:
    skipping, parts = _Skipping(), dict(layer.named_modules())
    if "self_attn" not in parts:
        return
    # Activation checkpointing runs the hooks of a layer's parts again, but not the layer's own.
    parts["self_attn"].register_forward_pre_hook(skipping.enter, with_kwargs=True)
    for name in parts.keys() & _SKIPPABLE:
        parts[name].register_forward_pre_hook(skipping.gather)
        parts[name].register_forward_hook(skipping.scatter)
