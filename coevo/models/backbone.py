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
from coevo.models.loading import context_window, load_base
from coevo.models.settings import EngineName, LoraSettings, ModelSettings
from coevo.models.stock_engine import StockEngine
from coevo.models.support import tree_obstacle
from coevo.models.tree_engine import TreeEngine
from coevo.models.unsloth import add_unsloth_adapter, load_unsloth
from coevo.models.walk import Forward, Prefix

# A role's adapter is a folder, copied into one of two slots. TRL insists on the names `default`
# for the adapter in training and `ref` for the copy that it takes as the KL anchor.
TRAINING, PLAYING, REFERENCE = "default", "playing", "ref"

_FORWARDS = ("forward", "_original_forward")


class Backbone:
    def __init__(
        self,
        base: Any,
        tokenizer: Any,
        lora: LoraSettings,
        engine: EngineName,
        pack_tokens: int,
        announce: Callable[[str], None] = print,
        add_adapter: Callable[[Any, LoraConfig], Any] = get_peft_model,
    ) -> None:
        self.base = base
        self.chat = Chat(tokenizer, context_window(base))
        self.tree: TreeEngine | None = None
        if engine == "tree":
            forward = Forward(base.forward, base.device)
            tree = TreeEngine(forward, self.chat.stop_tokens, pack_tokens)
            if obstacle := tree_obstacle(base, tree):
                announce(f"Using engine=stock: the tree cannot serve this model, as {obstacle}.")
            else:
                self.tree = tree
        config = _lora_config(lora, base)
        self.model: Any = add_adapter(base, config)
        self.model.add_adapter(PLAYING, replace(config))
        self.model.eval()
        self._playing: Path | None = None

    @classmethod
    def load(
        cls,
        model: ModelSettings,
        lora: LoraSettings,
        engine: EngineName,
        announce: Callable[[str], None] = print,
    ) -> "Backbone":
        if engine == "unsloth":
            loaded = load_unsloth(model)
            return cls(*loaded, lora, engine, model.pack_tokens, announce, add_unsloth_adapter)
        return cls(*load_base(model), lora, engine, model.pack_tokens, announce)

    @contextmanager
    def playing(self, adapter: Path | None, recent: list[Prefix] | None = None) -> Iterator[Engine]:
        """The engine under a frozen adapter, or the bare base. Safe inside a training step.

        The folder must not change while this backbone lives: it is read only on a switch.
        In `recent`, the tree keeps this adapter's last prompt for the caller's next batch.
        """
        engine: Engine = StockEngine(self.base, self.chat.stop_tokens)
        if self.tree:
            engine = replace(self.tree, recent=recent)
        try:
            with self.evaluating(), torch.no_grad():
                if adapter is None:
                    with self.model.disable_adapter():
                        yield engine
                else:
                    if adapter != self._playing:
                        self._load(adapter, PLAYING)
                        self._playing = adapter
                    self.model.set_adapter(PLAYING)
                    yield engine
        finally:
            self.model.set_adapter(TRAINING)

    @contextmanager
    def evaluating(self) -> Iterator[None]:
        """No dropout, and no activation checkpointing, under which a layer may drop its cache."""
        was_training = self.model.training
        self.model.eval()
        try:
            yield
        finally:
            self.model.train(was_training)

    def forget_playing(self) -> None:
        """For a caller that has undone changes to the weights."""
        self._playing = None

    @contextmanager
    def training(self, adapter: Path | None, seed: int) -> Iterator[None]:
        """Put an adapter, or a new one, in the training slot, and undo what a trainer changes."""
        if adapter is None:
            self._reset(seed)
        else:
            self._load(adapter, TRAINING)
        dropouts = {m: m.p for m in self.model.modules() if isinstance(m, torch.nn.Dropout)}
        use_cache = getattr(self.base.config, "use_cache", True)
        forwards = {
            module: {name: value for name, value in vars(module).items() if name in _FORWARDS}
            for module in (self.model, self.base)
        }
        try:
            yield
        finally:
            for module, own in forwards.items():
                for name in _FORWARDS:
                    vars(module).pop(name, None)
                vars(module).update(own)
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
        weights = (w for name, w in self.model.named_parameters() if f".{TRAINING}." in name)
        if not all(weight.isfinite().all() for weight in weights):
            raise UserError(
                "Training diverged: the adapter has weights that are not finite, and was not "
                "kept; lower this phase's lr, in a new run_dir."
            )
        config = self.model.peft_config[TRAINING]
        # PEFT makes a set of these, which each process would write in another order.
        config.target_modules = sorted(config.target_modules)
        self.model.save_pretrained(
            folder, selected_adapters=[TRAINING], save_embedding_layers=False
        )
        # PEFT's blank model card, whose tags depend on what this process has trained before.
        (folder / "README.md").unlink(missing_ok=True)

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
