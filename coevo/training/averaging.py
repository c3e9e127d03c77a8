"""The mean of two adapters, one of which was trained from the other."""

from pathlib import Path

from safetensors.torch import load_file, save

from coevo.models.given import weights_file


def average_into(adapter: Path, earlier: Path, share: float) -> None:
    """`earlier` gets that `share`. Each of LoRA's two factors is averaged, so the rank stays."""
    own, other = (load_file(weights_file(folder)) for folder in (adapter, earlier))
    mean = {name: weight.lerp(other[name], share) for name, weight in own.items()}
    weights_file(adapter).write_bytes(save(mean, {"format": "pt"}))
