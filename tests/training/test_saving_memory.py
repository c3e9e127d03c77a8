"""The settings that save a GPU's memory, as far as a CPU can run them."""

from importlib.util import find_spec

import pytest
import torch

from coevo.core import FreeText
from coevo.models.backbone import Backbone
from coevo.models.loading import load_base
from coevo.models.settings import ModelSettings
from coevo.training.grpo import train_grpo
from coevo.training.loop import Training
from coevo.training.settings import GrpoSettings, TrainSettings
from coevo.training.sft import train_sft
from tests import tiny

TURN = tiny.turn("Write.", FreeText(4))
BITSANDBYTES = pytest.mark.skipif(not find_spec("bitsandbytes"), reason="needs bitsandbytes")


def assert_learns(model, folder, optimizer="adamw"):
    losses = []
    training = Training(model, None, folder / "sft", 0, lambda _, m: losses.append(m["loss"]))
    settings = TrainSettings(steps=6, batch=1, lr=1e-2, optimizer=optimizer)
    train_sft(training, settings, [(TURN, "hello")])
    assert losses[-1] < losses[0] - 1
    settings = GrpoSettings(steps=1, batch=1, lr=1e-2, groups="sampled", completions=4)
    training = Training(model, folder / "sft", folder / "grpo", 0)
    train_grpo(training, settings, [TURN], lambda moves: range(len(moves)))
    assert not torch.equal(tiny.weights(folder / "sft"), weights := tiny.weights(folder / "grpo"))
    assert (weights != weights.bfloat16()).float().mean() > 0.9


def test_a_bf16_base_learns_under_the_tree(tmp_path):
    model = Backbone.load(tiny.TINY.model_copy(update={"dtype": "bfloat16"}), tiny.LORA, "tree")
    assert (model.base.dtype, model.tree is not None) == (torch.bfloat16, True)
    assert_learns(model, tmp_path)


@BITSANDBYTES
def test_a_4_bit_base_learns_under_the_tree_with_8_bit_adamw(tmp_path, monkeypatch):
    # On every machine, as on the CPUs where bitsandbytes repacks the weights for inference.
    monkeypatch.setattr("bitsandbytes.nn.modules.has_avx512bf16", lambda: True)
    for part in load_base(tiny.TINY):
        part.save_pretrained(tmp_path)
    model = Backbone.load(ModelSettings(name=str(tmp_path), load_in_4bit=True), tiny.LORA, "tree")
    assert model.base.is_loaded_in_4bit
    assert model.tree
    assert_learns(model, tmp_path, "adamw_8bit")


def test_checkpointing_runs_layers_again_and_ends_with_its_phase(tmp_path):
    model, passes = tiny.backbone(), []
    model.base.model.layers[0].input_layernorm.register_forward_hook(lambda *_: passes.append(1))
    for checkpointing, expected in ((True, 2), (False, 1)):
        passes.clear()
        training = Training(model, None, tmp_path, 0, checkpointing=checkpointing)
        train_sft(training, TrainSettings(steps=1, batch=1, lr=1e-2), [(TURN, "hello")])
        assert len(passes) == expected


def test_train_tokens_lowers_what_is_held_for_the_backward_pass(tmp_path):
    model, held = tiny.backbone(), []
    examples = [(tiny.turn(f"{row} word" * 20, FreeText(4)), "hello") for row in range(8)]

    def keep(tensor):
        held[-1] += tensor.nbytes
        return tensor

    for limit in (None, 64):
        held.append(0)
        training = Training(model, None, tmp_path, 0, train_tokens=limit)
        with torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor):
            train_sft(training, TrainSettings(steps=1, batch=8, lr=1e-2), examples)
    assert held[1] < held[0] / 20
