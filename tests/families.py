"""Tiny random models of the common architectures. Their windows are shorter than a test's rows."""

from functools import cache
from random import Random

import torch
import transformers as hf

from coevo.models.backbone import Backbone
from coevo.models.devices import best_device
from coevo.models.engine import Continuation
from coevo.models.loading import load_tokenizer
from tests import tiny

SHAPE = {
    "vocab_size": 49152,
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "initializer_range": 0.3,
}
NARROW = {**SHAPE, "head_dim": 8}
MIXED = {**NARROW, "sliding_window": 6, "layer_types": ["sliding_attention", "full_attention"]}
VISION = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2}
EXPERTS = {"num_experts_per_tok": 2, "num_local_experts": 4}
CONFIGS = {
    "llama": lambda: hf.LlamaConfig(**SHAPE),
    "qwen2": lambda: hf.Qwen2Config(**SHAPE),
    "qwen3": lambda: hf.Qwen3Config(**NARROW),
    "mistral": lambda: hf.MistralConfig(**SHAPE, sliding_window=6),
    "gemma2": lambda: hf.Gemma2Config(**MIXED, attn_logit_softcapping=1.0),
    "gemma3": lambda: hf.Gemma3TextConfig(**MIXED),
    "mixtral": lambda: hf.MixtralConfig(**SHAPE, **EXPERTS),
    "qwen3_moe": lambda: hf.Qwen3MoeConfig(**NARROW, **EXPERTS, moe_intermediate_size=16),
    "multimodal": lambda: hf.Gemma3Config(
        text_config=MIXED,
        vision_config={**VISION, "num_attention_heads": 2, "image_size": 28, "patch_size": 14},
        mm_tokens_per_image=4,
    ),
}


@cache
def tokenizer():
    return load_tokenizer(tiny.TINY)


def backbone(family, engine, pack_tokens=40, dtype=torch.float32):
    torch.manual_seed(0)
    # The default attention would leave out Gemma 2's cap on its scores.
    plain = {"attn_implementation": "eager"} if (family, engine) == ("gemma2", "stock") else {}
    model = hf.AutoModelForCausalLM.from_config(CONFIGS[family](), dtype=dtype, **plain)
    if family == "qwen2":
        # As published weights are, from which a CPU takes a path of its own.
        for weight in model.parameters():
            weight.data = torch.normal(weight.data, 0.01).bfloat16().to(dtype)
    loaded = Backbone(model.to(best_device()).eval(), tokenizer(), tiny.LORA, engine, pack_tokens)
    assert (loaded.tree is not None) == (engine == "tree")
    return loaded


def continuations():
    random = Random(0)

    def tokens(most):
        return tuple(random.choices(range(100, 103), k=random.randint(1, most)))

    prompts = [(5, 6, 7, *tokens(20)) for _ in range(6)] + [(5,), (5, 6, 7)]
    return [Continuation(prompt, tokens(5)) for prompt in prompts for _ in range(4)]
