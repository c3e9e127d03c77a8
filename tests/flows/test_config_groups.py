import pytest
from hydra import compose, initialize_config_module

from coevo.phases.plan import build_game, plan_rounds
from coevo.phases.settings import RunSettings
from flows.config import CommandSettings, checked, resolved


def settings(*overrides):
    with initialize_config_module("conf", version_base="1.3"):
        values = resolved(compose("config", list(overrides)))
    checked(CommandSettings, {key: values.pop(key) for key in CommandSettings.model_fields})
    return checked(RunSettings, values)


@pytest.mark.parametrize("algo", ["sage", "grpo"])
@pytest.mark.parametrize("scale", ["smoke", "laptop", "gpu", "full"])
def test_every_scale_plans_every_algorithm(scale, algo):
    run = settings(f"scale={scale}", f"algo={algo}")
    assert len(plan_rounds(run, build_game(run.env))) == run.rounds + 1


@pytest.mark.parametrize("scale", ["smoke", "laptop", "gpu", "full"])
def test_the_command_line_wins_over_a_scales_model(scale):
    assert settings(f"scale={scale}", "model=tiny").model.tiny
    assert settings(f"scale={scale}", "model.name=mine").model.name == "mine"


def test_a_game_can_name_its_algorithm_and_the_command_line_wins(tmp_path):
    (tmp_path / "env").mkdir()
    (tmp_path / "env" / "solo.yaml").write_text(
        "defaults:\n  - _self_\n  - override /algo@_global_.algo: grpo\n"
        "name: solo\ngame: solo.Game\ndefender: player\n"
    )
    solo = (f"hydra.searchpath=[file://{tmp_path}]", "env=solo")
    assert settings(*solo).algo.name == "grpo"
    assert settings(*solo, "algo=sage", "env.adversary=other").algo.name == "sage"


def test_full_is_the_recipe():
    run = settings("scale=full")
    assert (run.algo.name, run.rounds, run.model.name) == ("sage", 6, "Qwen/Qwen2.5-7B-Instruct")
    assert (run.lora.r, run.lora.alpha, run.lora.dropout) == (64, 128, 0.05)
    assert set(run.lora.targets) == {
        f"{p}_proj" for p in ("q", "k", "v", "o", "gate", "up", "down")
    }
    recipe = {
        "grpo": {
            "groups": "sampled",
            "steps": 200,
            "completions": 16,
            "lr": 5e-6,
            "beta": 0.001,
            "epsilon_high": 0.28,
            "loss": "dr_grpo",
        },
        "canary": {"share": 0.05, "threshold": 0.15},
        "dpo": {
            "steps": 100,
            "lr": 5e-6,
            "beta": 0.1,
            "loss": "sigmoid",
            "sft_weight": 0,
            "novelty_distance": 0.30,
            "novelty_bonus": 0.10,
        },
        "mining": {"keep": 50, "replies_only": True},
        "replay": {"steps": 50, "lr": 1e-6, "mined_share": 0.3},
    }
    assert [step.phase for step in run.algo.round] == list(recipe)
    for phase, wanted in recipe.items():
        assert run.phases[phase].model_dump(include=set(wanted)) == wanted
