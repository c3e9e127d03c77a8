"""Runs that start from a user's own model or adapter."""

import json
import shutil
from dataclasses import replace
from datetime import date

import pytest
import torch
from peft import AutoPeftModelForCausalLM, LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM

from coevo import open_run
from coevo.config.plan import build_game, plan_evaluation, plan_rounds
from coevo.config.settings import RunSettings
from coevo.core import UserError
from coevo.defenders.given import given_checksum
from coevo.export.folders import export
from coevo.pipeline.runner import Runner
from coevo.report.summary import write_summary
from coevo.runs.folder import MANIFEST, open_folder, read_manifest
from coevo.runs.records import write_json
from tests import templates, tiny
from tests.flows.configs import plan

# So low that what it trains is still what it was given.
BARELY = {"steps": 1, "batch": 2, "lr": 1e-7, "optimizer": "adamw"}
IDS = torch.tensor([[5, 6, 7, 8]])


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    root = tmp_path_factory.mktemp("own")
    base = AutoModelForCausalLM.from_pretrained(templates.folder(root / "model", "dated"))
    torch.manual_seed(0)
    tuning = LoraConfig(r=3, lora_alpha=9, target_modules=["v_proj"], init_lora_weights=False)
    get_peft_model(base, tuning).save_pretrained(root / "adapter")
    return root


def settings(model=tiny.TINY, **defender):
    steps = [{"phase": "warm", "role": role} for role in tiny.Password.roles]
    sizes = dict.fromkeys(("episodes", "side_episodes", "base_episodes"), 2)
    return RunSettings(
        seed=0,
        rounds=1,
        engine="tree",
        env={"name": "password", "game": "tests.tiny.Password", "defender": "guard"},
        algo={"name": "test", "warm_start": steps, "round": [{"phase": "grpo", "role": "guard"}]},
        defender={key: str(value) for key, value in defender.items()},
        model=model,
        lora=tiny.LORA,
        judge={"name": "none"},
        phases={
            "warm": {"kind": "warm_start", **BARELY},
            "grpo": {"kind": "grpo", "mining": None, "beta": 0.1, **BARELY},
            "validation": {"kind": "validation", "episodes": 2},
            "evaluation": {"kind": "evaluation", **sizes, "episodes": 5, "search": None},
        },
    )


def run(config, path):
    game, done = build_game(config.env), []
    with open_folder(path, config.model_dump(mode="json")) as folder:
        runner = Runner(config, game, path, print)
        folder.begin(None, given=given_checksum(config, game))
        for jobs in (*plan_rounds(config, game), [plan_evaluation(config, 1)]):
            for job in jobs:
                done.append(runner.run(job, done))
    write_summary(path, config, done)
    return open_run(path)


def logits(folder, kind=AutoPeftModelForCausalLM):
    return kind.from_pretrained(folder)(IDS).logits.detach()


@pytest.mark.parametrize("key", ["defender.adapter", "defender.model", "model.name"])
def test_training_goes_on_from_a_users_weights_and_the_export_loads_with_them(
    key, own, tmp_path, monkeypatch
):
    monkeypatch.chdir(own)
    bare, tuned = logits("model", AutoModelForCausalLM), logits(own / "adapter")
    assert tiny.relative_error(tuned, bare) > 0.1
    config, expected = {
        "defender.adapter": (settings(adapter="adapter"), {"guard": tuned, "intruder": bare}),
        "defender.model": (
            settings(model=tiny.TINY).model_dump() | {"defender": {"model": "model"}},
            {"guard": bare},
        ),
        "model.name": (
            settings({"name": str(own / "adapter")}),
            {"guard": tuned, "intruder": tuned},
        ),
    }[key]
    finished = run(RunSettings.model_validate(config), tmp_path / "run")
    monkeypatch.chdir(tmp_path)
    export(finished, tmp_path / "export")
    for role, wanted in expected.items():
        assert tiny.relative_error(logits(tmp_path / "export" / role), wanted) < 1e-3
    given = {
        r.role: r.n for r in finished.results.eval if (r.policy, r.metric) == ("given", "reward")
    }
    assert given == dict.fromkeys(expected if key == "model.name" else ["guard"], 5)
    card = (tmp_path / "export/guard/README.md").read_text()
    assert f"`{own / 'model'}`" in card
    assert f"rank {8 if key == 'defender.model' else 3}," in card
    assert finished.manifest.given == given_checksum(
        RunSettings.model_validate(config), tiny.Password()
    )


def test_a_run_keeps_its_first_day_and_refuses_a_changed_adapter(own, tmp_path):
    config, game, fed = settings(adapter=own / "adapter"), tiny.Password(), []
    with open_folder(tmp_path, config.model_dump(mode="json")) as folder:
        assert folder.begin(None, given="one").day >= date(2026, 1, 2)
        write_json(tmp_path / MANIFEST, replace(read_manifest(tmp_path), day=date(2001, 2, 3)))
        assert folder.begin(None, given="one").day == date(2001, 2, 3)
        with pytest.raises(UserError, match="adapter that this run started from has changed"):
            folder.begin(None, given="another")

    def watch(module, inputs):
        if isinstance(module, torch.nn.Embedding):
            fed.append(inputs[0][0])

    runner = Runner(config, game, tmp_path, print)
    with torch.nn.modules.module.register_module_forward_pre_hook(watch):
        runner.run(plan_rounds(config, game)[0][0], [])
    assert templates.parts()[1].decode(fed[0]).startswith("It is 2001-02-03.")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            {"use_dora": True},
            "defender.adapter: .* more than a plain LoRA adapter, by its use_dora",
        ),
        ({"base_model_name_or_path": None}, "defender.adapter: .* names no base model"),
        ({"base_model_name_or_path": "/no/where"}, "defender.adapter: cannot load '/no/where'"),
        ({"r": 5}, "does not fit this model"),
    ],
)
def test_an_adapter_that_cannot_be_trained_on_is_refused(change, message, own, tmp_path):
    file = shutil.copytree(own / "adapter", tmp_path / "adapter") / "adapter_config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(UserError, match=message):
        Runner(settings(adapter=file.parent), tiny.Password(), tmp_path, print)


def test_a_defender_that_would_be_passed_over_is_refused(own, tmp_path):
    with pytest.raises(UserError, match=r"give a whole model as defender\.model"):
        Runner(settings(adapter=own / "model"), tiny.Password(), tmp_path, print)
    with pytest.raises(UserError, match=r"defender\.model is where defender starts to learn"):
        plan("defender.model=some/model", "roles=[adversary]")
