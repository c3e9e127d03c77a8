import re
import tomllib

import pytest

from coevo.config.plan import build_game
from coevo.core import UserError
from coevo.launch import needs
from coevo.launch.settings import LaunchSettings
from tests.flows.commands import ROOT
from tests.flows.configs import settings

VLLM = "engine=stock +phases.grpo.use_vllm=true"


@pytest.mark.parametrize(
    ("words", "launch", "gpus", "message"),
    [
        ("engine=unsloth", "single", 0, "engine=unsloth needs a CUDA GPU"),
        ("engine=unsloth", "single", 1, "pip install '.[unsloth]'"),
        (VLLM, "single", 0, "phases.grpo.use_vllm needs a CUDA GPU"),
        (VLLM, "single", 1, "pip install '.[vllm]'"),
        ("model.load_in_4bit=true", "single", 1, "pip install '.[bitsandbytes]'"),
        ("phases.dpo.optimizer=adamw_8bit", "single", 1, "pip install '.[bitsandbytes]'"),
        ("seed=0", "zero2", 2, "pip install '.[deepspeed]'"),
        ("seed=0", "ddp", 1, "need a GPU each, and it has 1"),
    ],
)
def test_what_a_machine_lacks_is_named(words, launch, gpus, message, monkeypatch):
    config = settings(*words.split())
    game = build_game(config.env)
    monkeypatch.setattr(needs, "count_gpus", lambda: gpus)
    monkeypatch.setattr("coevo.core.extras.find_spec", lambda name: None)
    workers = LaunchSettings(name=launch, processes=1 if launch == "single" else 2)
    with pytest.raises(UserError, match=re.escape(message)):
        needs.check_machine(config, game, workers)


@pytest.mark.parametrize("scale", ["smoke", "laptop", "gpu"])
@pytest.mark.parametrize("env", ["opsguard", "duel", "sentinelops", "siege", "drugtarget"])
def test_two_workers_can_split_every_recipe(env, scale):
    config = settings(f"env={env}", f"scale={scale}", "model=tiny")
    phases = (phase for _, _, phase in needs.training_phases(config, build_game(config.env)))
    assert {phase.batch % 2 for phase in phases} == {0}


def test_the_oldest_versions_that_are_tested_are_the_oldest_that_are_allowed():
    allowed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    floors = dict(re.match(r"([\w-]+)>=([\d.]+)", line).groups() for line in allowed)
    pins = dict(re.findall(r"(?m)^([\w-]+)==(\S+)", (ROOT / "constraints-oldest.txt").read_text()))
    for name in ("trl", "transformers", "datasets", "huggingface-hub", "llguidance"):
        assert f"{pins[name]}.".startswith(f"{floors[name]}."), name
