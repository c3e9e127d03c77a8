"""The engines and the trainers on a GPU. They import no Hydra, Prefect or MLflow."""

import pytest
import torch

from coevo.core import Choice, FreeText
from coevo.models.engine import Request
from coevo.training.dpo import train_dpo
from coevo.training.grpo import train_grpo
from coevo.training.loop import Training
from coevo.training.settings import DpoSettings, GrpoSettings, TrainSettings
from coevo.training.sft import train_sft
from tests import families, tiny

pytestmark = pytest.mark.gpu

CHOICE, FREE = tiny.turn("Pick.", Choice(("yes", "no"))), tiny.turn("Write.", FreeText(4))
STEPS = {"steps": 4, "batch": 2, "lr": 1e-2}


def by_length(moves):
    return [len(move) for _, move in moves]


TRAINERS = {
    "sft": lambda t: train_sft(t, TrainSettings(**STEPS), [(CHOICE, "yes"), (FREE, "hi")] * 4),
    "muon": lambda t: train_sft(t, TrainSettings(**STEPS, optimizer="muon"), [(CHOICE, "yes")] * 8),
    "dpo": lambda t: train_dpo(t, DpoSettings(**STEPS), [(CHOICE, "yes", "no")]),
    "exact": lambda t: train_grpo(
        t, GrpoSettings(**STEPS, groups="exact"), [CHOICE] * 8, by_length
    ),
}


@pytest.mark.parametrize("family", families.CONFIGS)
def test_the_tree_scores_and_writes_as_plain_transformers_does(family, device):
    rows, results = families.continuations(), []
    for name in ("tree", "stock"):
        model = families.backbone(family, name)
        assert model.base.device.type == device
        with model.playing(None) as engine:
            written = engine.generate([Request(row.prompt, 3) for row in rows])
            results.append((torch.cat(engine.score(rows)), written))
    torch.testing.assert_close(results[0][0], results[1][0], rtol=1e-3, atol=0)
    assert results[0][1] == results[1][1]


@pytest.mark.parametrize("trainer", ["sft", "dpo"])
def test_the_tree_has_stocks_losses(trainer, tmp_path):
    losses = []
    for name in ("tree", "stock"):
        model = families.backbone("qwen2", name)
        TRAINERS[trainer](Training(model, None, tmp_path, 0, lambda _, m: losses.append(m["loss"])))
    assert losses[:4] == pytest.approx(losses[4:], rel=2e-2)


@pytest.mark.parametrize("saving", [{}, {"checkpointing": True}, {"train_tokens": 8}])
@pytest.mark.parametrize("trainer", TRAINERS)
def test_each_trainer_learns_in_bf16_and_keeps_its_adapter_in_fp32(trainer, saving, tmp_path):
    model = families.backbone("qwen2", "tree", None, torch.bfloat16)
    TRAINERS[trainer](Training(model, None, tmp_path, 0, **saving))
    assert tiny.lead(model, tmp_path, CHOICE) > tiny.lead(model, None, CHOICE) + 0.1
    weights = tiny.weights(tmp_path)
    assert (weights != weights.bfloat16()).float().mean() > 0.9


@pytest.mark.parametrize("engine", ["tree", "stock"])
def test_sampled_groups_train_with_a_kl_term(engine, tmp_path):
    model, kl = families.backbone("qwen2", engine, None, torch.bfloat16), []
    settings = GrpoSettings(**STEPS, groups="sampled", completions=4, beta=0.1)
    training = Training(model, None, tmp_path, 0, lambda _, metrics: kl.append(metrics["kl"]))
    train_grpo(training, settings, [FREE] * 8, by_length)
    assert kl[-1] > 10 * kl[0]
