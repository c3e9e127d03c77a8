"""Putting a model on the tree engine, if the tree gives that model's plain results."""

import inspect
from dataclasses import replace
from typing import Any

import torch

from coevo.models.attention import TREE
from coevo.models.engine import Continuation
from coevo.models.last_layer import skip_unused_rows
from coevo.models.plain_engine import PlainEngine
from coevo.models.tree_engine import TreeEngine
from coevo.models.walk import Forward

_PROBE = (
    Continuation((5, 6, 7, 8, 9), (10, 11, 12)),
    Continuation((5, 6, 7, 8, 9), (13, 14)),
    Continuation((5, 6, 15, 16), (17, 18)),
)
_FULL, _SLIDING = "full_attention", "sliding_attention"


def enable_tree_attention(model: Any, tree: TreeEngine) -> str | None:
    """Switch the model to tree attention. If that fails, leave it as it was and return why."""
    config = model.config.get_text_config()
    if set(getattr(config, "layer_types", None) or ()) - {_FULL, _SLIDING}:
        return "it has layers other than full and sliding-window attention"
    if {"position_ids", "logits_to_keep"} - set(inspect.signature(model.forward).parameters):
        return "its forward pass takes no position_ids or logits_to_keep"
    if not model.is_backend_compatible():
        return "it does not use transformers' attention interface"
    own = config._attn_implementation
    with torch.no_grad():
        # Some versions' SDPA leaves out a cap on the scores.
        config._attn_implementation = "eager"
        plain = torch.cat(PlainEngine(model, tree.stop_tokens).score(_PROBE))
        config._attn_implementation = TREE
        if layers := getattr(model.get_decoder(), "layers", None):
            skip_unused_rows(layers[-1])
        if obstacle := _difference(model, tree, plain):
            config._attn_implementation = own
    return obstacle


def _difference(model: Any, tree: TreeEngine, plain: torch.Tensor) -> str | None:
    windows: set[int | None] = set()

    def watched(**inputs: Any) -> Any:
        output = tree.forward.call(**inputs)
        windows.update(inputs[TREE].windows)
        return output

    # The probe runs in two packs, so that the second starts from the keys and values of the first.
    probing = replace(tree, forward=Forward(watched, model.device), pack_tokens=8)
    try:
        packed = torch.cat(probing.score(_PROBE))
    except (RuntimeError, ValueError, TypeError, IndexError) as error:
        return f"it refuses a tree ({str(error).splitlines()[0]})"
    # A short probe cannot show a window, so the layers must have named theirs.
    if windows != _windows(model.config.get_text_config()):
        return "its layers do not say which window they attend to"
    exact = model.dtype == torch.float32 and not getattr(model, "is_quantized", False)
    tolerance = 1e-4 if exact else 5e-2
    if not torch.allclose(packed, plain, rtol=tolerance, atol=tolerance):
        return "its log-probabilities differ on a tree"
    return None


def _windows(config: Any) -> set[int | None]:
    window = getattr(config, "sliding_window", None)
    kinds = getattr(config, "layer_types", None) or [_SLIDING]
    return {window if kind == _SLIDING else None for kind in kinds}
