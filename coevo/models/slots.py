"""Slots: the named adapters of one PEFT model, into which saved adapters are loaded."""

import math
from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Final

import torch
from peft import LoraConfig, load_peft_weights, set_peft_model_state_dict
from peft.tuners.tuners_utils import BaseTunerLayer

from coevo.core import UserError
from coevo.models import cpu

# TRL insists on the names `default` for the adapter in training and `ref` for the copy that it
# takes as the KL anchor. Frozen adapters play in a slot for each shape among them.
TRAINING: Final = "default"
PLAYING, REFERENCE = "playing", "ref"
# How many frozen adapters stay in memory: a league's, and both roles' newest.
CACHED_ADAPTERS = 8

_SHAPE = (
    *("r", "lora_alpha", "use_rslora", "rank_pattern", "alpha_pattern"),
    *("target_modules", "exclude_modules", "layers_to_transform", "layers_pattern"),
)


class Slots:
    """A user's own adapter keeps its rank and targets. New ones get those of `model`."""

    def __init__(self, model: Any, fast: bool, rounding: cpu.Rounding) -> None:
        self._model, self._fast, self._rounding = model, fast, rounding
        self._new: LoraConfig = replace(model.peft_config[TRAINING])
        self._training = _shape(self._new)
        self._playing = {self._training: PLAYING}
        self._kept: OrderedDict[tuple[Path, int], tuple[str, list[torch.Tensor]]] = OrderedDict()
        self._holds: dict[str, tuple[Path, int]] = {}
        self._add(PLAYING, self._new)

    def activate(self, slot: str | None) -> None:
        """Switch the layers directly, since PEFT's own switch walks the whole model several times.

        A layer without the slot is switched off, as Unsloth reads one adapter from any other.
        """
        for layer in self._layers:
            if slot:
                layer.set_adapter([slot])
            if layer.disable_adapters == (holds := slot in layer.lora_A):
                layer.enable_adapters(holds)

    def for_play(self, adapter: Path) -> str:
        """The slot that now holds this adapter."""
        key = adapter, max(file.stat().st_mtime_ns for file in adapter.glob("adapter_*"))
        if key not in self._kept:
            config = self._config(adapter)
            slot = self._playing.setdefault(_shape(config), f"{PLAYING}{len(self._playing)}")
            if slot not in self._model.peft_config:
                self._add(slot, config)
            self._load(adapter, slot)
            self._holds[slot] = key
            self._kept[key] = slot, [w.detach().clone() for w in self.weights(slot).values()]
        self._kept.move_to_end(key)
        if len(self._kept) > CACHED_ADAPTERS:
            self._kept.popitem(last=False)
        slot, kept = self._kept[key]
        if self._holds.get(slot) != key:
            for weight, copy in zip(self.weights(slot).values(), kept, strict=True):
                # A copy through `.data` would not bump the version by which Unsloth caches casts.
                weight.detach().copy_(copy)
            self._holds[slot] = key
        return slot

    def forget_playing(self) -> None:
        """Forget what the play slots hold, for a caller that has changed their weights."""
        self._holds.clear()

    def for_training(self, adapter: Path | None, seed: int) -> None:
        config = self._config(adapter) if adapter else self._new
        if _shape(config) != self._training:
            self._model.set_adapter(PLAYING)
            self._model.delete_adapter(TRAINING)
            self._add(TRAINING, config)
            self._training = _shape(config)
        if adapter:
            self._load(adapter, TRAINING)
        else:
            self._reset(seed)

    def weights(self, slot: str) -> dict[str, torch.Tensor]:
        return {
            f"{name}.{side}.{slot}.weight": getattr(layer, side)[slot].weight
            for layer, name in self._layers.items()
            for side in ("lora_A", "lora_B")
            if slot in getattr(layer, side)
        }

    def save(self, folder: Path, weights: Mapping[str, torch.Tensor]) -> None:
        """Write these weights of the training slot as a plain PEFT adapter."""
        save_adapter(self._model, folder, weights)

    def _config(self, adapter: Path) -> LoraConfig:
        found = LoraConfig.from_pretrained(str(adapter))
        return replace(self._new, **{name: getattr(found, name) for name in _SHAPE})

    def _add(self, slot: str, config: LoraConfig) -> None:
        self._model.add_adapter(slot, replace(config))
        self._model.set_adapter(TRAINING)
        self._model.train(self._model.training)
        modules = self._model.named_modules()
        self._layers: dict[Any, str] = {m: n for n, m in modules if isinstance(m, BaseTunerLayer)}
        for weight in self.weights(slot).values():
            # In bfloat16, a small update would be rounded away.
            weight.data = weight.data.float()
        self.activate(TRAINING)
        if self._fast:
            cpu.speed_up(self._model, self._rounding)

    def _load(self, adapter: Path, slot: str) -> None:
        weights = load_peft_weights(str(adapter), device="cpu")
        try:
            result: Any = set_peft_model_state_dict(self._model, weights, adapter_name=slot)
            unfit = [*result.unexpected_keys, *self.weights(slot).keys() & result.missing_keys]
        except RuntimeError as error:
            unfit = [line.strip() for line in str(error).splitlines()[1:] or [str(error)]]
        if unfit:
            raise UserError(f"The adapter in {adapter} does not fit this model: {min(unfit)}")

    @torch.no_grad()
    def _reset(self, seed: int) -> None:
        """PEFT's own initialisation, from a seed."""
        generator = torch.Generator().manual_seed(seed)
        for name, weight in self.weights(TRAINING).items():
            if ".lora_A." in name:
                bound = 1 / math.sqrt(weight.shape[1])
                weight.copy_(torch.empty(weight.shape).uniform_(-bound, bound, generator=generator))
            else:
                weight.zero_()


def save_adapter(model: Any, folder: Path, weights: Mapping[str, torch.Tensor]) -> None:
    if not torch.stack([weight.isfinite().all() for weight in weights.values()]).all():
        raise UserError(
            "Training diverged: the adapter has weights that are not finite, and was not "
            "kept; lower this phase's lr, in a new run_dir."
        )
    config = model.peft_config[TRAINING]
    # PEFT makes a set of these, which each process would write in another order.
    for name in ("target_modules", "exclude_modules"):
        setattr(config, name, _ordered(getattr(config, name)))
    model.save_pretrained(
        folder, selected_adapters=[TRAINING], save_embedding_layers=False, state_dict=weights
    )
    # PEFT's blank model card, whose tags depend on what this process has trained before.
    (folder / "README.md").unlink(missing_ok=True)


def _shape(config: LoraConfig) -> str:
    return repr([_ordered(getattr(config, name)) for name in _SHAPE])


def _ordered(value: object) -> object:
    return sorted(value) if isinstance(value, set | list) else value
