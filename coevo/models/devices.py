"""The device that a model runs on, and how much it takes at once."""

from typing import Any

import torch

from coevo.models.settings import CPU_PACK

# Larger passes gain nothing, and their blocks take long to lay out.
MOST_PACK = 16_384


def best_device() -> str:
    if torch.cuda.is_available():
        return f"cuda:{torch.cuda.current_device()}"
    # Workers talk through gloo, which cannot take Apple's tensors.
    return "mps" if torch.mps.is_available() and not torch.distributed.is_initialized() else "cpu"


def avoid_planned_attention() -> None:
    """cuDNN's attention plans anew for each shape, and nearly every batch has a new one."""
    torch.backends.cuda.enable_cudnn_sdp(False)


def pack_size(model: Any) -> int:
    if model.device.type != "cuda":
        return CPU_PACK
    return pack_within(model.config.get_text_config(), torch.cuda.mem_get_info(model.device)[0])


def pack_within(config: Any, free_bytes: int) -> int:
    """The tokens whose pass takes a quarter of the memory, even if each of them predicts one.

    It is a power of two, so that a little more or less memory seldom changes a run's rounding.
    """
    logits = 14 * config.vocab_size
    states = 8 * config.num_hidden_layers * config.hidden_size
    fitting = max(256, free_bytes // 4 // (logits + states))
    return min(MOST_PACK, 1 << int(fitting).bit_length() - 1)
