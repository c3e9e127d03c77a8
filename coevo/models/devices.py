"""The device that a model runs on, and how much it takes at once."""

from typing import Any

import torch

from coevo.models.settings import CPU_PACK

# The most tokens in a pass. Larger passes gain nothing, and their blocks take long to lay out.
MAX_PACK = 16_384


def best_device() -> str:
    if torch.cuda.is_available():
        return f"cuda:{torch.cuda.current_device()}"
    # Workers talk through gloo, which cannot take Apple's tensors.
    return "mps" if torch.mps.is_available() and not torch.distributed.is_initialized() else "cpu"


def disable_cudnn_attention() -> None:
    """Switch off cuDNN's attention, which plans anew for each shape, so for nearly every batch."""
    torch.backends.cuda.enable_cudnn_sdp(False)


def pack_size(model: Any) -> int:
    if model.device.type != "cuda":
        return CPU_PACK
    return pack_within(model.config.get_text_config(), torch.cuda.mem_get_info(model.device)[0])


def pack_within(config: Any, free_bytes: int) -> int:
    """How many tokens a pass can take in a quarter of the memory, even if each needs logits.

    It is a power of two, so that a little more or less memory seldom changes a run's rounding.
    """
    logits = 14 * config.vocab_size
    states = 8 * config.num_hidden_layers * config.hidden_size
    fitting = max(256, free_bytes // 4 // (logits + states))
    return min(MAX_PACK, 1 << int(fitting).bit_length() - 1)
