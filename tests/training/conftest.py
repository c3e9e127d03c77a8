from importlib.metadata import version
from types import SimpleNamespace

import pytest
import torch


@pytest.fixture(autouse=True)
def stock_on_a_cpu(monkeypatch):
    """TRL 1.15's output layer is a GPU kernel. The reference gets a plain softmax in its place."""

    def apply(hidden, weight, bias, labels, temperature, chunk, softcap, *unused):
        logits = torch.nn.functional.linear(hidden, weight, bias).float()
        logits = torch.tanh(logits / softcap) * softcap if softcap else logits
        logps = logits.log_softmax(-1)
        chosen, entropy = logps.gather(1, labels[:, None])[:, 0], -(logps.exp() * logps).sum(-1)
        return chosen, entropy, None, logits.mean(-1), logits.argmax(-1) == labels

    if version("trl").startswith("1.15."):
        kernel = SimpleNamespace(apply=apply)
        monkeypatch.setattr("trl.trainer.utils._ChunkedLogProbFunction", kernel)
