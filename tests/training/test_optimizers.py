import torch

from coevo.training.optimizers import Muon
from coevo.training.settings import TrainSettings
from tests import tiny


def test_muon_makes_torchs_updates_within_its_rounding():
    torch.manual_seed(0)
    start = [torch.randn(shape) for shape in ((4, 30), (30, 4), (4, 30), (12, 4))]
    gradients = [[torch.randn_like(weight) for weight in start] for _ in range(3)]
    moved = []
    for step in (Muon.step, torch.optim.Muon.step):
        weights = [weight.clone().requires_grad_() for weight in start]
        optimizer = Muon(weights, TrainSettings(steps=3, batch=1, lr=0.1, weight_decay=0.1))
        for row in gradients:
            for weight, gradient in zip(weights, row, strict=True):
                weight.grad = gradient.clone()
            step(optimizer)
        moved.append([new.detach() - old for new, old in zip(weights, start, strict=True)])
    assert max(map(tiny.relative_error, *moved)) < 0.03
