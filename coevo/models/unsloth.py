"""A base model and its adapter on Unsloth's GPU kernels."""

import importlib
from typing import Any

import torch
from peft import LoraConfig

from coevo.models.devices import disable_cudnn_attention
from coevo.models.loading import (
    choose_dtype,
    explain_load_errors,
    load_config,
    load_tokenizer,
    resolve_base,
)
from coevo.models.settings import ModelSettings


def load_unsloth(settings: ModelSettings) -> tuple[Any, Any]:
    tokenizer, settings = load_tokenizer(settings), resolve_base(settings)
    disable_cudnn_attention()
    with explain_load_errors(settings, "model"):
        model, _ = _fast_model().from_pretrained(
            model_name=settings.name,
            revision=settings.revision,
            trust_remote_code=settings.trust_remote_code,
            # Unsloth would cut prompts at 2,048 tokens.
            max_seq_length=load_config(settings, "model").max_position_embeddings,
            dtype=choose_dtype(settings),
            load_in_4bit=settings.load_in_4bit,
            device_map={"": torch.cuda.current_device()},
            # Unsloth would swap in its own copy of the model, which adapters would then name.
            use_exact_model_name=True,
            use_gradient_checkpointing=False,
        )
    return model.eval(), tokenizer


def add_unsloth_adapter(base: Any, config: LoraConfig) -> Any:
    targets = config.target_modules or ()
    return _fast_model().get_peft_model(
        base,
        r=config.r,
        lora_alpha=config.lora_alpha,
        lora_dropout=config.lora_dropout,
        target_modules=targets if isinstance(targets, str) else sorted(targets),
        layers_to_transform=config.layers_to_transform,
        use_gradient_checkpointing=False,
    )


def _fast_model() -> Any:
    return importlib.import_module("unsloth").FastLanguageModel
