"""Whether the tree engine can serve a model."""

import inspect
from dataclasses import replace
from typing import Any

import torch

from coevo.models.engine import Continuation
from coevo.models.stock_engine import StockEngine
from coevo.models.tree_engine import TreeEngine

_PROBE = (
    Continuation((5, 6, 7, 8, 9), (10, 11, 12)),
    Continuation((5, 6, 7, 8, 9), (13, 14)),
    Continuation((5, 6, 15, 16), (17, 18)),
)


def tree_obstacle(model: Any, tree: TreeEngine) -> str | None:
    """Why the tree would give this model's plain results wrongly, or None if it would not."""
    config = model.config.get_text_config()
    layers = set(getattr(config, "layer_types", None) or ())
    # A short probe cannot show a window, which the tree's mask would ignore.
    if layers - {"full_attention"} or (not layers and getattr(config, "sliding_window", None)):
        return "not all of its layers use full attention"
    if getattr(config, "num_local_experts", None) or getattr(config, "num_experts", None):
        return "its router loss needs a row per sequence"
    if config._attn_implementation != "sdpa":
        return "it does not use SDPA attention"
    missing = {"position_ids", "logits_to_keep"} - set(inspect.signature(model.forward).parameters)
    if missing or not tree.forward.cache_argument:
        return "its forward pass takes no position_ids, logits_to_keep or cache"
    with torch.no_grad():
        plain = torch.cat(StockEngine(model, tree.stop_tokens).score(_PROBE))
        try:
            # In two packs, so that the second starts from the keys and values of the first.
            packed = torch.cat(replace(tree, pack_tokens=8).score(_PROBE))
        except (RuntimeError, ValueError) as error:
            return f"it refuses a tree mask ({str(error).splitlines()[0]})"
    exact = model.dtype == torch.float32 and not getattr(model, "is_quantized", False)
    tolerance = 1e-4 if exact else 5e-2
    if not torch.allclose(packed, plain, rtol=tolerance, atol=tolerance):
        return "its log-probabilities differ under a tree mask"
    return None
