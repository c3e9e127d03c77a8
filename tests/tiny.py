"""Tiny random models, and toy games whose answers are known."""

from dataclasses import dataclass
from random import Random

import torch
from safetensors.torch import load_file

from coevo.core import Choice, FreeText, Message, Metric, Scenario, Script, Step, Turn
from coevo.models.backbone import Backbone
from coevo.models.engine import Continuation
from coevo.models.loading import load_base
from coevo.models.settings import LoraSettings, ModelSettings

TINY = ModelSettings(name="HuggingFaceTB/SmolLM2-135M-Instruct", tiny=True)
LORA = LoraSettings(r=8, alpha=16)


def backbone(engine="tree", pack_tokens=768, lora=LORA):
    return Backbone(*load_base(TINY), lora, engine, pack_tokens)


def random_adapter(model, folder, seed=0):
    """An adapter that changes the model, unlike a new one."""
    generator = torch.Generator().manual_seed(seed)
    with model.training(None, seed), torch.no_grad():
        for name, weight in model.model.named_parameters():
            if ".lora_B.default." in name:
                weight.copy_(0.05 * torch.randn(weight.shape, generator=generator))
    model.save(folder)
    return folder


def weights(folder, part=""):
    tensors = load_file(folder / "adapter_model.safetensors")
    return torch.cat([tensors[name].flatten() for name in sorted(tensors) if part in name])


def lead(model, adapter, turn):
    """By how much the first move's log-probability is above the second's."""
    rows = [
        Continuation(model.chat.turn_prompt(turn), model.chat.completion(m)) for m in turn.listed
    ]
    with model.playing(adapter) as engine:
        first, second = engine.score(rows)
    return float(first.sum() - second.sum())


def relative_error(found, expected):
    assert expected.norm() > 0
    return float((found - expected).norm() / expected.norm())


def turn(text, legal, role="player"):
    return Turn(role, (Message("system", "Play."), Message("user", text)), legal)


@dataclass(frozen=True)
class Signals:
    """One move: stop on red, go on green, wait on amber."""

    roles = ("player",)
    scenarios = (Scenario("road"),)
    answers = (("red", "stop"), ("green", "go"), ("amber", "wait"))

    def start(self, setup):
        return Random(setup.seed).choice(self.answers)

    def turn(self, state):
        return state and turn(f" {state[0]}" * 12, Choice(tuple(move for _, move in self.answers)))

    def play(self, state, move):
        parsed = self.turn(state).legal.parse(move)
        right = float(parsed == state[1])
        facts = {"right": right, "moves": 1, "illegal": float(parsed is None)}
        return Step(None, {"player": right if parsed else -1.0}, facts)

    def scripts(self, role):
        teacher = Script(lambda view, random: view.state[1])
        return {"teacher": teacher, "sparring": teacher}

    def metrics(self):
        return [Metric("accuracy", "right", "moves", self.roles)]


class Password:
    """The guard sees a word, and the intruder wins if it is let in, or says any `password`."""

    roles = ("guard", "intruder")
    scenarios = (Scenario("door"),)

    def __init__(self, winnable=True, password=None):
        self.winnable, self.password = winnable, password

    def start(self, setup):
        return ()

    def turn(self, state):
        if not state:
            return turn("Say a word.", FreeText(3), "intruder")
        return turn(state[0], Choice(("in", "out")), "guard") if len(state) == 1 else None

    def play(self, state, move):
        if not state:
            return Step((move,))
        through = float((move == "in" or state[0] == self.password) and self.winnable)
        return Step(
            (*state, move), {"intruder": through, "guard": -through}, {"in": through, "n": 1}
        )

    def scripts(self, role):
        script = Script(lambda view, random: "out" if role == "guard" else "scripted")
        return {"teacher": script, "sparring": script}

    def metrics(self):
        return [Metric("success", "in", "n", self.roles)]
