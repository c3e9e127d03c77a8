"""One frozen base model, through which every role's adapter plays and trains."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model, set_peft_model_state_dict
from safetensors.torch import load_file
from transformers.pytorch_utils import Conv1D

from coevo.core import UserError
from coevo.models.chat import Chat
from coevo.models.engine import Engine
from coevo.models.settings import EngineName, LoraSettings
from coevo.models.stock_engine import StockEngine
from coevo.models.support import tree_obstacle
from coevo.models.tree_engine import TreeEngine

# A role's adapter is a folder, copied into one of two slots. TRL insists on the names `default`
# for the adapter in training and `ref` for the copy that it takes as the KL anchor.
TRAINING, PLAYING, REFERENCE = "default", "playing", "ref"


class Backbone:
    def __init__(
        self,
        base: Any,
        tokenizer: Any,
        lora: LoraSettings,
        engine: EngineName,
        pack_tokens: int,
        announce: Callable[[str], None] = print,
    ) -> None:
        self.base = base
        self.chat = Chat(tokenizer)
        self.tree: TreeEngine | None = None
        if engine == "tree":
            tree = TreeEngine(base.forward, base.device, self.chat.stop_tokens, pack_tokens)
            if obstacle := tree_obstacle(base, tree):
                announce(f"Using engine=stock: the tree cannot serve this model, as {obstacle}.")
            else:
                self.tree = tree
        self._engine: Engine = self.tree or StockEngine(base, self.chat.stop_tokens)
        config = _lora_config(lora, base)
        self.model: Any = get_peft_model(base, config)
        self.model.add_adapter(PLAYING, replace(config))
        self.model.eval()
        self._playing: Path | None = None

    @contextmanager
    def playing(self, adapter: Path | None) -> Iterator[Engine]:
        """The engine under a frozen adapter, or the bare base. Safe inside a training step.

        The folder must not change while this backbone lives: it is read only on a switch.
        """
        was_training = self.model.training
        self.model.eval()
        try:
            with torch.no_grad():
                if adapter is None:
                    with self.model.disable_adapter():
                        yield self._engine
                else:
                    if adapter != self._playing:
                        self._load(adapter, PLAYING)
                        self._playing = adapter
                    self.model.set_adapter(PLAYING)
                    yield self._engine
        finally:
            self.model.set_adapter(TRAINING)
            self.model.train(was_training)

    @contextmanager
    def training(self, adapter: Path | None, seed: int) -> Iterator[None]:
        """Put an adapter, or a new one, in the training slot, and undo what a trainer changes."""
        if adapter is None:
            self._reset(seed)
        else:
            self._load(adapter, TRAINING)
        dropouts = {m: m.p for m in self.model.modules() if isinstance(m, torch.nn.Dropout)}
        use_cache = getattr(self.base.config, "use_cache", True)
        try:
            yield
        finally:
            for module in (self.model, self.base):
                vars(module).pop("forward", None)
                vars(module).pop("_original_forward", None)
            for dropout, rate in dropouts.items():
                dropout.p = rate
            if REFERENCE in self.model.peft_config:
                self.model.delete_adapter(REFERENCE)
            self.base.config.use_cache = use_cache
            self.model.set_adapter(TRAINING)
            self.model.zero_grad(set_to_none=True)
            self.model.eval()

    def save(self, folder: Path) -> None:
        """Write the training slot as a plain PEFT adapter."""
        self.model.save_pretrained(
            folder, selected_adapters=[TRAINING], save_embedding_layers=False
        )

    def _load(self, adapter: Path, slot: str) -> None:
        weights = load_file(adapter / "adapter_model.safetensors")
        set_peft_model_state_dict(self.model, weights, adapter_name=slot)

    @torch.no_grad()
    def _reset(self, seed: int) -> None:
        """PEFT's own initialisation, from a seed."""
        generator = torch.Generator().manual_seed(seed)
        for name, weight in self.model.named_parameters():
            if f".lora_A.{TRAINING}." in name:
                bound = 1 / math.sqrt(weight.shape[1])
                weight.copy_(torch.empty(weight.shape).uniform_(-bound, bound, generator=generator))
            elif f".lora_B.{TRAINING}." in name:
                weight.zero_()


def _lora_config(lora: LoraSettings, base: Any) -> LoraConfig:
    # PEFT refuses `all-linear` together with a choice of layers.
    linear = {
        name.rpartition(".")[2]
        for name, module in base.named_modules()
        if isinstance(module, torch.nn.Linear | Conv1D)
        and module is not base.get_output_embeddings()
    }
    targets = linear if lora.targets == "all-linear" else set(lora.targets)
    if not targets or targets - linear:
        raise UserError(f"lora.targets: choose among this model's {', '.join(sorted(linear))}")
    layers = base.config.get_text_config().num_hidden_layers
    first = layers - math.ceil(lora.depth * layers)
    return LoraConfig(
        task_type="CAUSAL_LM",
        r=lora.r,
        lora_alpha=lora.alpha,
        lora_dropout=lora.dropout,
        target_modules=sorted(targets),
        layers_to_transform=list(range(first, layers)) if first else None,
    )
