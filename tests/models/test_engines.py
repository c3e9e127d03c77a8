import pytest
import torch
from peft import load_peft_weights
from transformers import AutoModelForCausalLM, MambaConfig

from coevo.core import Choice, FreeText
from coevo.models.backbone import Backbone
from coevo.models.devices import pack_within
from coevo.models.engine import Continuation, Request
from coevo.training.loop import Training
from coevo.training.settings import TrainSettings
from coevo.training.sft import train_sft
from tests import families, tiny


@pytest.mark.parametrize("family", families.CONFIGS)
def test_the_tree_scores_and_samples_as_plain_transformers_does(family, tmp_path):
    rows = families.continuations()
    requests = [Request(c.prompt, 3 + i % 4, i % 3 or None) for i, c in enumerate(rows)]
    results = {}
    for name in ("tree", "stock"):
        model = families.backbone(family, name)
        with model.playing(tiny.random_adapter(model, tmp_path / name)) as engine:
            results[name] = torch.cat(engine.score(rows)), engine.generate(requests)
    assert len(results["tree"][0]) == sum(len(c.completion) for c in rows)
    torch.testing.assert_close(results["tree"][0], results["stock"][0], rtol=1e-4, atol=0)
    assert results["tree"][1] == results["stock"][1]


def test_a_multimodal_model_has_adapters_only_on_its_language_layers():
    model = families.backbone("multimodal", "tree")
    assert any("vision" in name and "q_proj" in name for name, _ in model.base.named_parameters())
    adapted = model.slots.weights("default")
    assert len(adapted) == 2 * 7 * 2
    assert all("language_model" in name for name in adapted)


def test_no_token_is_computed_twice():
    model, fed = tiny.backbone(), []
    model.base.get_input_embeddings().register_forward_hook(
        lambda module, inputs, output: fed.append(inputs[0].numel())
    )
    prompt = tuple(range(100, 150))
    with model.playing(None) as engine:
        engine.score([Continuation(prompt, (7, last, 2)) for last in range(8)])
        assert fed == [50 + 1 + 8]
        fed.clear()
        engine.generate([Request(prompt, 3)] * 8)
        assert fed == [50, 1, 1]
        fed.clear()
        # More rows than are decoded at once.
        engine.generate([Request(p, 1) for p in (prompt, prompt[::-1])] * 60)
        assert fed == [50, 50]


def test_a_shared_opening_is_run_once_for_all_packs_and_for_a_frozen_role_s_batches():
    model, fed, recent = tiny.backbone(pack_tokens=40), [], []
    model.base.get_input_embeddings().register_forward_hook(
        lambda module, inputs, output: fed.append(inputs[0].numel())
    )
    rows = [Continuation((*range(100, 110), *[word] * 30), (2,)) for word in range(200, 204)]
    scores = []
    for batch in (rows[:2], rows[2:]):
        with model.playing(None, recent) as engine:
            scores += engine.score(batch)
    assert fed == [10 + 30, 30, 30, 30]
    with tiny.backbone("stock").playing(None) as engine:
        torch.testing.assert_close(scores, engine.score(rows), rtol=1e-4, atol=0)


def test_a_state_space_model_falls_back_to_plain_trl_in_one_line_and_trains(tmp_path):
    notices, losses = [], []
    config = MambaConfig(vocab_size=49152, hidden_size=16, num_hidden_layers=2)
    base = AutoModelForCausalLM.from_config(config).eval()
    model = Backbone(base, families.tokenizer(), tiny.LORA, "tree", None, notices.append)
    assert model.tree is None
    assert [notice.partition(":")[0] for notice in notices] == ["Using engine=stock"]
    training = Training(model, None, tmp_path, 0, lambda _, m: losses.append(m["loss"]))
    turn = tiny.turn("Write.", FreeText(4))
    train_sft(training, TrainSettings(steps=3, batch=1, lr=1e-2), [(turn, "hello")])
    assert losses[-1] < losses[0]


@pytest.mark.parametrize("name", ["tree", "stock"])
def test_the_waits_for_the_device_do_not_grow_with_the_rows(name):
    model, waits = tiny.backbone(name), []

    class Waits(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            waits[-1] += function.__name__ in ("item", "tolist", "__int__", "__float__", "__bool__")
            return function(*args, **kwargs or {})

    # The first pass also packs the weights.
    for rows in (1, 2, 12):
        waits.append(0)
        with model.playing(None) as engine, Waits():
            engine.generate([Request((5, 6, 7 + row), 4, row) for row in range(rows)])
            engine.score([Continuation((5, 6, 7 + row), (8, 9)) for row in range(rows)])
    assert waits[1] == waits[2] > 0


def test_packs_grow_with_free_memory():
    config = families.CONFIGS["llama"]()
    assert [pack_within(config, gb << 30) for gb in (0, 4, 8, 80)] == [256, 1024, 2048, 16384]


def test_frozen_adapters_that_take_turns_are_read_once(tmp_path, monkeypatch):
    model, turn, reads = tiny.backbone(), tiny.turn("Pick.", Choice(("a", "b"))), []
    adapters = [tiny.random_adapter(model, tmp_path / str(seed), seed) for seed in range(2)]
    monkeypatch.setattr(
        "coevo.models.slots.load_peft_weights",
        lambda path, **options: reads.append(path) or load_peft_weights(path, **options),
    )
    leads = [tiny.lead(model, adapter, turn) for adapter in adapters * 2]
    assert leads[:2] == leads[2:] != leads[:1] * 2
    assert len(reads) == 2
