"""Training one role changes nothing else."""

import pytest
import torch
from peft import PeftModel
from safetensors.torch import load_file

from coevo.core import Choice, FreeText, UserError
from coevo.models.engine import Continuation
from coevo.models.loading import load_base
from coevo.models.plain_engine import PlainEngine
from coevo.models.settings import LoraSettings
from coevo.training.dpo import train_dpo
from coevo.training.grpo import train_grpo
from coevo.training.loop import Training
from coevo.training.settings import DpoSettings, GrpoSettings, TrainSettings
from coevo.training.sft import train_sft
from tests import tiny

PROBE = [Continuation((5, 6, 7), (8, 9))]
CHOICE, FREE = tiny.turn("Pick.", Choice(("a", "b"))), tiny.turn("Write.", FreeText(4))
BRIEF = {"steps": 2, "batch": 1, "lr": 1e-2}


def score(model, adapter):
    with model.playing(adapter) as engine:
        return engine.score(PROBE)[0]


@pytest.mark.parametrize("engine", ["tree", "stock"])
def test_every_trainer_leaves_the_base_and_the_other_role_bit_identical(engine, tmp_path):
    model = tiny.backbone(engine, lora=LoraSettings(r=8, alpha=16, dropout=0.1))
    other = tiny.random_adapter(model, tmp_path / "other", seed=1)
    before = score(model, None), score(model, other)

    def frozen():
        return {n: p.clone() for n, p in model.model.named_parameters() if ".default." not in n}

    def reward(moves):
        # The opponent moves in the middle of a training step.
        assert torch.equal(score(model, other), before[1])
        return [float(sum(map(ord, move)) % 7) for _, move in moves]

    def grpo(turn, groups):
        settings = GrpoSettings(**BRIEF, groups=groups, completions=4, beta=0.1)
        return lambda training: train_grpo(training, settings, [turn], reward)

    weights, start = frozen(), tiny.random_adapter(model, tmp_path / "start")
    for index, train in enumerate(
        [
            lambda training: train_sft(training, TrainSettings(**BRIEF), [(FREE, "a")]),
            grpo(CHOICE, "exact"),
            lambda training: train_dpo(training, DpoSettings(**BRIEF), [(FREE, "a", "b")]),
            grpo(FREE, "sampled"),
        ]
    ):
        out = tmp_path / str(index)
        train(Training(model, start, out, index))
        assert not torch.equal(tiny.weights(out), tiny.weights(start))
        torch.testing.assert_close(frozen(), weights, rtol=0, atol=0)
        torch.testing.assert_close(
            (score(model, None), score(model, other)), before, rtol=0, atol=0
        )
        assert {m.p for m in model.model.modules() if isinstance(m, torch.nn.Dropout)} == {0.1}
        start = out

    plain = PeftModel.from_pretrained(load_base(tiny.TINY)[0], start)
    torch.testing.assert_close(PlainEngine(plain, frozenset()).score(PROBE)[0], score(model, start))


def test_a_phase_does_not_depend_on_what_ran_before(tmp_path):
    model = tiny.backbone()
    for name, seed in (("first", 0), ("between", 1), ("again", 0)):
        settings = GrpoSettings(**BRIEF, groups="sampled", completions=4)
        training = Training(model, None, tmp_path / name, seed)
        train_grpo(training, settings, [FREE], lambda moves: [len(move) for _, move in moves])
    first, between, again = (tiny.weights(tmp_path / n) for n in ("first", "between", "again"))
    assert torch.equal(first, again)
    assert not torch.equal(first, between)


def test_a_nan_reward_writes_no_adapter(tmp_path):
    training = Training(tiny.backbone(), None, tmp_path, 0)
    settings = GrpoSettings(**BRIEF, groups="exact")
    with pytest.raises(UserError, match="not a finite number"):
        train_grpo(training, settings, [CHOICE], lambda moves: [float("nan")] * len(moves))
    assert not list(tmp_path.glob("*.safetensors"))


def test_muon_trains_only_the_top_layers_that_have_adapters(tmp_path):
    model = tiny.backbone(lora=LoraSettings(r=8, alpha=16, depth=0.5))
    settings = TrainSettings(**BRIEF, optimizer="muon")
    train_sft(Training(model, None, tmp_path, 0), settings, [(FREE, "a")])
    names = load_file(tmp_path / "adapter_model.safetensors")
    assert {name.split(".layers.")[1][0] for name in names} == {"1"}
    plain = PeftModel.from_pretrained(load_base(tiny.TINY)[0], tmp_path)
    trained = PlainEngine(plain, frozenset()).score(PROBE)[0]
    torch.testing.assert_close(trained, score(model, tmp_path))
    assert not torch.allclose(trained, score(model, None))


def test_an_unknown_lora_target_is_named():
    with pytest.raises(UserError, match=r"lora\.targets.*q_proj"):
        tiny.backbone(lora=LoraSettings(r=8, alpha=16, targets=("query",)))
