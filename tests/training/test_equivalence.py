"""The contract with TRL: under the tree, its trainers see what they see unmodified."""

from dataclasses import dataclass, field, replace
from importlib.metadata import version

import pytest
import torch
from torch.optim.optimizer import register_optimizer_step_pre_hook
from trl import GRPOTrainer

from coevo.core import Choice, FreeText
from coevo.models.engine import Continuation
from coevo.models.plain_engine import PlainEngine
from coevo.training.dpo import train_dpo
from coevo.training.grpo import train_grpo
from coevo.training.loop import Training
from coevo.training.rollouts import Rollouts
from coevo.training.settings import DpoSettings, GrpoSettings, TrainSettings
from coevo.training.sft import train_sft
from tests import families, tiny

ONE_STEP = {"steps": 1, "lr": 1e-3}
TEXTS = ["A short one.", "A short two, with more.", "Something else entirely, and longer."]
SAVINGS = [{}, {"checkpointing": True}, {"train_tokens": 20}]
MOVES = ["yes", "yes, of course", "no way", "no"]


@dataclass(frozen=True)
class Watched(Training):
    """Keeps the unclipped gradient of the last step, and every log-probability that TRL read."""

    seen: dict = field(default_factory=lambda: {"logps": []})

    def run(self, trainer_class, settings, **arguments):
        arguments["args"].max_grad_norm = 0.0

        def keep_logps(module, inputs, output):
            if getattr(output, "log_probs", None) is not None:
                self.seen["logps"].append(output.log_probs[output.label_mask].detach())

        def keep_gradient(optimizer, args, kwargs):
            named = self.backbone.model.named_parameters()
            self.seen["gradient"] = torch.cat(
                [p.grad.flatten() for n, p in named if ".default." in n]
            )

        with (
            self.backbone.model.register_forward_hook(keep_logps),
            register_optimizer_step_pre_hook(keep_gradient),
        ):
            super().run(trainer_class, settings, **arguments)


def watch(engine, folder, train, family=None, **saving):
    model = families.backbone(family, engine, 30) if family else tiny.backbone(engine, 30)
    steps = []
    start = tiny.random_adapter(model, folder / "start")
    training = Watched(model, start, folder / "out", 0, lambda step, metrics: steps.append(metrics))
    train(replace(training, **saving))
    return training.seen | {"steps": steps}


def assert_same(tmp_path, train, metrics, saving=None, family=None):
    tree = watch("tree", tmp_path / "tree", train, family, **saving or {})
    stock = watch("stock", tmp_path / "stock", train, family)
    logps = [torch.cat(seen["logps"]).sort().values for seen in (tree, stock)]
    torch.testing.assert_close(*logps, rtol=1e-4, atol=0)
    assert tiny.relative_error(tree["gradient"], stock["gradient"]) < 1e-4
    for name in metrics:
        assert tree["steps"][-1][name] == pytest.approx(stock["steps"][-1][name], 1e-4, 1e-6)
    return tree


@pytest.mark.parametrize(
    ("saving", "family"),
    [*((saving, None) for saving in SAVINGS), *(({}, family) for family in families.CONFIGS)],
)
def test_sft(tmp_path, saving, family):
    examples = [(tiny.turn(text, FreeText(8)), move) for text in TEXTS for move in MOVES]
    settings = TrainSettings(**ONE_STEP, batch=6, accumulate=2)
    seen = assert_same(
        tmp_path, lambda t: train_sft(t, settings, examples), ["loss", "entropy"], saving, family
    )
    # Every token of the move is trained, the first included, and none of the prompt.
    chat = tiny.backbone().chat
    assert len(torch.cat(seen["logps"])) == sum(len(chat.completion(move)) for _, move in examples)


@pytest.mark.parametrize("engine", ["tree", "stock"])
def test_a_target_of_several_moves_trains_as_that_mix_of_rows(tmp_path, engine):
    def direction(name, *targets):
        examples = [(tiny.turn(TEXTS[0], FreeText(8)), target) for target in targets]
        settings = TrainSettings(**ONE_STEP, batch=len(targets))
        gradient = watch(engine, tmp_path / name, lambda t: train_sft(t, settings, examples))
        return torch.nn.functional.normalize(gradient["gradient"], dim=0)

    mixed = direction("mixed", {"yes": 0.75, "no way": 0.25})
    assert tiny.relative_error(mixed, direction("rows", "yes", "yes", "yes", "no way")) < 1e-4


@pytest.mark.parametrize("saving", SAVINGS)
def test_dpo(tmp_path, saving):
    pairs = [(tiny.turn(t, FreeText(8)), MOVES[i], MOVES[i + 1]) for t in TEXTS for i in (0, 1)]
    settings = DpoSettings(steps=2, lr=1e-3, batch=6, sft_weight=0.1)
    assert_same(
        tmp_path, lambda t: train_dpo(t, settings, pairs), ["loss", "logits/chosen"], saving
    )


@pytest.mark.parametrize("saving", SAVINGS)
def test_grpo_with_a_kl_term(tmp_path, monkeypatch, saving):
    """Stock is handed what the tree sampled, since they draw random numbers differently."""
    kinds = (FreeText(8), Choice((*MOVES, "no " * 6 + "no")), FreeText(8))
    turns = [tiny.turn(text, legal) for text, legal in zip(TEXTS, kinds, strict=True)]
    sample, drawn = Rollouts.sampled, []

    def sampled(*arguments):
        continuations = sample(*arguments)
        drawn.extend(list(c.completion) for c in continuations)
        return continuations

    def generate(*arguments):
        nothing = (None,) * (2 if version("trl") >= "1.20" else 1)
        return [drawn.pop(0) for _ in range(4)], *nothing

    monkeypatch.setattr(Rollouts, "sampled", sampled)
    monkeypatch.setattr(GRPOTrainer, "_generate_single_turn", generate)
    settings = GrpoSettings(steps=2, lr=1e-3, batch=3, groups="sampled", completions=4, beta=0.5)

    def train(training):
        train_grpo(training, settings, turns, lambda moves: [len(m) % (r + 3) for r, m in moves])

    first, second = assert_same(tmp_path, train, ["loss", "reward"], saving)["steps"]
    assert first["kl"] == pytest.approx(0, abs=1e-7)
    assert second["kl"] > 1e-5


@pytest.mark.parametrize("legal", [FreeText(4), Choice(("yes", "no", "up", "down"))])
def test_one_pass_over_a_prompt_serves_sampling_and_the_gradient(legal, tmp_path):
    model, fed = tiny.backbone(), []
    model.base.get_input_embeddings().register_forward_hook(
        lambda module, inputs, output: fed.extend(inputs[0].flatten().tolist())
    )
    settings = GrpoSettings(**ONE_STEP, batch=1, groups="sampled", completions=4)
    turns = [tiny.turn("A zebra.", legal)]

    def reward(moves):
        distinct = sorted(set(moves))
        assert len(distinct) > 1, "a group of one move has no gradient"
        return list(map(distinct.index, moves))

    train_grpo(Training(model, None, tmp_path, 0), settings, turns, reward)
    assert fed.count(model.chat.completion(" zebra")[0]) == 1
    assert tiny.weights(tmp_path, "lora_B").any()


CHOICES = [
    tiny.turn("Pick.", Choice(("red", "blue", "green"))),
    tiny.turn("Pick again.", Choice(("cat", "dog"))),
]


def choice_reward(moves):
    return [{"red": 1.0, "blue": -1.0, "green": 0.5, "cat": 0.0, "dog": 2.0}[m] for _, m in moves]


def test_the_exact_group_follows_the_gradient_of_its_objective(tmp_path):
    settings = GrpoSettings(**ONE_STEP, batch=2, groups="exact", entropy=0.3, legal_weight=0.1)
    seen = watch("tree", tmp_path, lambda t: train_grpo(t, settings, CHOICES, choice_reward))

    model, objective = tiny.backbone("stock"), 0
    with model.training(tmp_path / "start", 0):
        for turn in CHOICES:
            prompt, options = model.chat.prompt(turn.messages), turn.legal.options
            rows = [Continuation(prompt, model.chat.completion(option)) for option in options]
            logps = torch.stack([s.sum() for s in PlainEngine(model.base, frozenset()).score(rows)])
            values = torch.tensor(
                choice_reward(list(enumerate(options)))
            ) - 0.3 * logps.log_softmax(0)
            objective += (logps.softmax(0) * values).sum() + 0.1 * logps.logsumexp(0)
        trained = [p for name, p in model.model.named_parameters() if ".default." in name]
        # dr_grpo averages over the 2 prompts and divides by the longest completion, 2 tokens.
        expected = torch.cat([g.flatten() for g in torch.autograd.grad(-objective / 4, trained)])
    assert tiny.relative_error(seen["gradient"], expected) < 1e-4


def test_sampled_groups_agree_with_the_exact_group_in_the_mean(tmp_path):
    def gradient(folder, **settings):
        settings = GrpoSettings(**ONE_STEP, batch=2, entropy=0, legal_weight=0, **settings)
        turns = CHOICES * settings.accumulate
        return watch(
            "tree", tmp_path / folder, lambda t: train_grpo(t, settings, turns, choice_reward)
        )["gradient"]

    exact = gradient("exact", groups="exact")
    mean = gradient("sampled", groups="sampled", completions=64, accumulate=30)
    # A sample's baseline includes itself, which shrinks the gradient by (G − 1) / G.
    assert tiny.relative_error(mean * 64 / 63, exact) < 0.1
