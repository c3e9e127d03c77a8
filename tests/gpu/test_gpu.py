"""`make test-gpu`. A case is skipped where its extra or its second GPU is missing."""

import json
from importlib.util import find_spec

import pytest
import torch

from tests.flows.commands import command, history

pytestmark = pytest.mark.gpu


@pytest.mark.parametrize(
    ("words", "extra", "gpus"),
    [
        ("model.dtype=bfloat16", None, 1),
        ("model.activation_checkpointing=true", None, 1),
        ("engine=stock", None, 1),
        ("model.load_in_4bit=true +phases.replay.optimizer=adamw_8bit", "bitsandbytes", 1),
        ("engine=unsloth model.load_in_4bit=true", "unsloth", 1),
        ("engine=stock +phases.grpo.use_vllm=true", "vllm", 1),
        ("launch=ddp", None, 2),
        ("launch=zero2", "deepspeed", 2),
        ("launch=zero3", "deepspeed", 2),
    ],
)
def test_a_smoke_run_learns_its_warm_start(words, extra, gpus, tmp_path):
    if extra and not find_spec(extra):
        pytest.skip(f"needs the extra {extra}")
    if torch.cuda.device_count() < gpus:
        pytest.skip(f"needs {gpus} GPUs")
    result = command("coevolve", "scale=smoke", "run_dir=run", *words.split(), cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert "Model loaded on cuda" in result.stdout
    assert history(tmp_path / "run")["status"] == "completed"
    assert json.loads((tmp_path / "run/manifest.json").read_text())["world_size"] == gpus
    steps = (tmp_path / "run/rounds/000/adversary_warm_start/steps.jsonl").read_text().splitlines()
    first, last = (json.loads(steps[index])["metrics"]["loss"] for index in (0, -1))
    assert last < 0.8 * first
