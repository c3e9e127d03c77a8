"""One frozen base model, through which every role's adapter plays and trains."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import torch
from peft import LoraConfig, get_peft_model

from coevo.models import cpu
from coevo.models.chat import Chat
from coevo.models.devices import pack_size
from coevo.models.engine import Engine
from coevo.models.loading import context_window, load_base
from coevo.models.lora import lora_config
from coevo.models.plain_engine import PlainEngine
from coevo.models.settings import EngineName, LoraSettings, ModelSettings
from coevo.models.slots import REFERENCE, TRAINING, Slots
from coevo.models.support import enable_tree_attention
from coevo.models.tree_engine import TreeEngine
from coevo.models.unsloth import add_unsloth_adapter, load_unsloth
from coevo.models.walk import Forward, Prefix, Walk

_FORWARDS = ("forward", "_original_forward")
# A saved adapter, the slot of the one in training, or the bare base.
Playable = Path | Literal["default"] | None


class Backbone:
    def __init__(
        self,
        base: Any,
        tokenizer: Any,
        lora: LoraSettings,
        engine: EngineName,
        pack_tokens: int | None,
        announce: Callable[[str], None] = print,
        add_adapter: Callable[[Any, LoraConfig], Any] = get_peft_model,
        exact: bool = True,
    ) -> None:
        """Unless it is `exact`, a CPU may train and explore with products in bf16."""
        self.base, self.tokenizer = base, tokenizer
        self.chat = Chat(tokenizer, context_window(base))
        # TRL's own sampling reads its stop tokens from here.
        base.generation_config.eos_token_id = sorted(self.chat.stop_tokens)
        self.pack_tokens = pack_tokens or pack_size(base)
        self.tree: TreeEngine | None = None
        if engine == "tree":
            forward = Forward(base.forward, base.device)
            tree = TreeEngine(forward, self.chat.stop_tokens, self.pack_tokens)
            if obstacle := enable_tree_attention(base, tree):
                announce(f"Using engine=stock: the tree cannot serve this model, as {obstacle}.")
            else:
                self.tree = tree
        fast = bool(self.tree) and base.device.type == "cpu"
        if fast:
            cpu.keep_freed_memory()
        self.model: Any = add_adapter(base, lora_config(lora, base)).eval()
        fast = fast and base.dtype == torch.float32
        self._may_round, self._rounding = fast and not exact, cpu.Rounding()
        self.slots = Slots(self.model, fast, self._rounding)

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
        exact = model.dtype != "auto"
        return cls(*load_base(model), lora, engine, model.pack_tokens, announce, exact=exact)

    @cached_property
    def rounds(self) -> bool:
        """Whether training, and play that is `rounded`, take their products in bf16."""
        return self._may_round and cpu.gains_from_bf16(self.base)

    def set_day(self, day: date) -> None:
        self.chat.day = day

    @contextmanager
    def playing(
        self,
        adapter: Playable,
        recent: list[Prefix] | None = None,
        earlier: list[Walk] | None = None,
        rounded: bool = False,
    ) -> Iterator[Engine]:
        """The engine under a frozen adapter, or the bare base. Safe inside a training step.

        `recent` and `earlier` are the caller's KV caches for this adapter. The tree keeps the last
        prompt in the first, and the last conversations in the second.
        """
        engine: Engine = PlainEngine(self.base, self.chat.stop_tokens, self.pack_tokens)
        if self.tree:
            engine = replace(self.tree, recent=recent, earlier=earlier)
        try:
            rounding = self._rounding.switched(rounded and self.rounds)
            with self.evaluating(), torch.no_grad(), rounding:
                slot = self.slots.for_play(adapter) if isinstance(adapter, Path) else adapter
                self.slots.activate(slot)
                yield engine
        finally:
            self.slots.activate(TRAINING)

    @contextmanager
    def evaluating(self) -> Iterator[None]:
        """Switch off dropout and activation checkpointing within the block."""
        if was_training := self.model.training:
            self.model.eval()
        try:
            yield
        finally:
            if was_training:
                self.model.train()

    @contextmanager
    def training(self, adapter: Path | None, seed: int) -> Iterator[None]:
        """Put an adapter, or a new one, in the training slot, and undo what a trainer changes."""
        self.slots.for_training(adapter, seed)
        dropouts = {m: m.p for m in self.model.modules() if isinstance(m, torch.nn.Dropout)}
        use_cache = getattr(self.base.config, "use_cache", True)
        forwards = {
            module: {name: value for name, value in vars(module).items() if name in _FORWARDS}
            for module in (self.model, self.base)
        }
        try:
            with self._rounding.switched(self.rounds):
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

    def save(self, folder: Path, weights: Mapping[str, torch.Tensor] | None = None) -> None:
        """Write the training slot, or `weights` in its place, as a plain PEFT adapter."""
        self.slots.save(folder, weights or self.slots.weights(TRAINING))
