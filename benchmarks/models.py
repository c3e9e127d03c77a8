"""The models that are timed."""

import torch
from transformers import AutoModelForCausalLM, Qwen2Config

from coevo.models.backbone import Backbone
from coevo.models.devices import best_device, disable_cudnn_attention
from coevo.models.loading import load_tokenizer
from coevo.models.settings import EngineName, LoraSettings, ModelSettings

SMOLLM = ModelSettings(name="HuggingFaceTB/SmolLM2-135M-Instruct")
LORA = LoraSettings(r=16, alpha=32, depth=1.0)
# On a CPU, both engines compute the first in fp32, and the second in bf16 as far as they can.
REAL, REAL_BF16 = "smollm2-135m", "smollm2-135m-bf16"
# Random weights, with SmolLM2's tokenizer. They need no download.
SHAPES = {
    "qwen2.5-1.5b": Qwen2Config(
        vocab_size=151_936,
        hidden_size=1536,
        intermediate_size=8960,
        num_hidden_layers=28,
        num_attention_heads=12,
        num_key_value_heads=2,
        dtype=torch.bfloat16,
        tie_word_embeddings=True,
    ),
    # For a trial on a CPU, where bf16 may be ten times slower.
    "qwen2.5-tiny": Qwen2Config(
        vocab_size=49_280,
        hidden_size=16,
        intermediate_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        num_key_value_heads=1,
        tie_word_embeddings=True,
    ),
}


def load(name: str, engine: EngineName) -> Backbone:
    if name in (REAL, REAL_BF16):
        on_cpu = "float32" if name == REAL else "auto" if engine == "tree" else "bfloat16"
        dtype = "auto" if torch.cuda.is_available() else on_cpu
        return Backbone.load(SMOLLM.model_copy(update={"dtype": dtype}), LORA, engine)
    disable_cudnn_attention()
    torch.manual_seed(0)
    with torch.device(best_device()):
        base = AutoModelForCausalLM.from_config(SHAPES[name])
    backbone = Backbone(base.eval(), load_tokenizer(SMOLLM), LORA, engine, None)
    assert (backbone.tree is not None) == (engine == "tree")
    return backbone
