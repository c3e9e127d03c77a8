"""Products in bf16 are for training and exploring, and never reach a measurement."""

import pytest
import torch

from coevo.core import Choice, View
from coevo.models import cpu
from coevo.models.backbone import Backbone
from coevo.models.loading import load_base
from coevo.pipeline.policies import Policies
from coevo.training.loop import Training
from coevo.training.settings import TrainSettings
from coevo.training.sft import train_sft
from tests import tiny

TURN = tiny.turn("Pick one.", Choice(("red", "blue")))
pytestmark = pytest.mark.skipif(
    not cpu.has_bf16() or torch.cuda.is_available(), reason="needs a CPU with bf16"
)


def published(exact=False):
    """With weights of 16 bits, as published models have."""
    base, tokenizer = load_base(tiny.TINY)
    return Backbone(base.bfloat16().float(), tokenizer, tiny.LORA, "tree", None, exact=exact)


def test_only_a_model_that_loses_no_weight_to_it_is_rounded():
    assert [published().rounds, published(exact=True).rounds, tiny.backbone().rounds] == [1, 0, 0]


def test_a_measurement_is_exact_even_within_training_and_reuses_no_rounded_answer():
    def chance(policies):
        return policies.model(None).probabilities([View(None, TURN, 0)])[0]["red"]

    model, exact = published(), chance(Policies(published(exact=True), []))
    exploring, measuring = Policies(model, [], exact=False), Policies(model, [])
    with model.training(None, 0):
        assert 0 < abs(chance(exploring) - exact) < 0.01
        assert chance(measuring) == exact
    assert not exploring.new.keys() & measuring.new.keys()


def test_rounded_training_has_nearly_the_same_loss_and_gradient(tmp_path):
    logged = []
    for model in (published(), published(exact=True)):
        start = tiny.random_adapter(model, tmp_path / "start")
        training = Training(model, start, tmp_path / "out", 0, lambda _, own: logged.append(own))
        train_sft(training, TrainSettings(steps=1, batch=1, lr=1e-3), [(TURN, "red")])
    rounded, exact = ([own["loss"], own["grad_norm"]] for own in logged)
    assert rounded != exact
    assert rounded == pytest.approx(exact, rel=0.01)
