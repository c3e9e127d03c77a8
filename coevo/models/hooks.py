"""Hooks on a Llama- or Qwen2-shaped model, which last for one `with` block."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import torch

# Changes one row's activations, of shape (tokens, hidden), in place.
Change = Callable[[torch.Tensor], object]
Changes = Mapping[int, Sequence[tuple[int, Change]]]


def cache_argument(forward: Callable[..., Any]) -> Any:
    """The name of `forward`'s KV cache argument, which differs between transformers versions."""
    parameters = inspect.signature(forward).parameters
    return next((name for name in ("cache", "past_key_values") if name in parameters), None)


def is_hookable(model: Any) -> bool:
    layers = getattr(model.base_model, "layers", ())
    attentions = [getattr(layer, "self_attn", None) for layer in layers]
    return bool(attentions) and all(hasattr(attention, "o_proj") for attention in attentions)


@contextmanager
def hooked(model: Any, residuals: Changes, heads: Changes) -> Iterator[list[torch.Tensor]]:
    """Apply changes to the layers' outputs (`residuals`) and attention heads' outputs (`heads`).

    Each maps a layer to pairs of a batch row and its change.

    The list that this yields holds each layer's output in the latest pass.
    """
    layers = model.base_model.layers
    outputs = [torch.empty(0)] * len(layers)

    def on_output(layer: int) -> Callable[..., None]:
        def hook(module: Any, inputs: Any, hidden_BTH: torch.Tensor) -> None:
            for row, change in residuals.get(layer, ()):
                change(hidden_BTH[row])
            outputs[layer] = hidden_BTH

        return hook

    def on_heads(layer: int) -> Callable[..., None]:
        def hook(module: Any, inputs: tuple[torch.Tensor]) -> None:
            for row, change in heads[layer]:
                change(inputs[0][row])

        return hook

    with ExitStack() as handles:
        for index, layer in enumerate(layers):
            handles.enter_context(layer.register_forward_hook(on_output(index)))
        for index in heads:
            projection = layers[index].self_attn.o_proj
            handles.enter_context(projection.register_forward_pre_hook(on_heads(index)))
        yield outputs
