"""The target's edits, against plain passes of tiny Llama- and Qwen2-shaped models."""

import math

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, GPT2Config, LlamaConfig, Qwen2Config

from coevo.core import Message, UserError
from coevo.core.target import (
    Ablate,
    Bias,
    Clamp,
    Direction,
    Patch,
    Prompt,
    Query,
    ScaleHead,
    Shape,
    Steer,
    Tokens,
)
from coevo.models import clean_passes
from coevo.models.settings import ModelSettings
from coevo.models.target import FrozenTarget
from tests.tiny import TINY


def prompt(text):
    return Prompt((Message("system", "Be brief."), Message("user", text)))


SHORT, LONG = prompt("Hello"), prompt("What is the longest river that you know of?")
DIRECTION = Direction((prompt("yes"), prompt("yes please")), (prompt("no"), prompt("no thanks")))
EDITS = [
    Steer(1, DIRECTION, 3),
    Ablate(0, DIRECTION),
    ScaleHead(1, 2, 5),
    Patch(0, -3, LONG),
    Clamp(1, -0.1, 0.1),
    Bias(Tokens(patterns=(r"\d",)), 9),
]


def saved(config, folder):
    torch.manual_seed(0)
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    AutoTokenizer.from_pretrained(TINY.name).save_pretrained(folder)
    return ModelSettings(name=str(folder))


@pytest.fixture(scope="module", params=[LlamaConfig, Qwen2Config])
def target(request, tmp_path_factory):
    config = request.param(
        vocab_size=49280,  # padded beyond the tokenizer, as Qwen2's is
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=3,
        num_attention_heads=4,
        num_key_value_heads=2,
        initializer_range=0.3,
    )
    return FrozenTarget(saved(config, tmp_path_factory.mktemp("target")))


def trace(target, asked, *edits, tokens=0):
    return target.passes.trace([Query(asked, edits, tokens)])[0]


def ids(target, asked):
    return torch.tensor([target.passes.chat.prompt(asked.messages)])


def test_an_unedited_reply_is_plain_greedy_decoding(target):
    assert target.shape == Shape(3, 4, 49280)
    replies = target.reply([Query(SHORT, (), 6), Query(LONG, (), 6)])
    for asked, reply in zip((SHORT, LONG), replies, strict=True):
        tokens = ids(target, asked)
        plain = target.passes.model.generate(tokens, max_new_tokens=6, do_sample=False)
        assert reply.text == target.passes.chat.move(plain[0, tokens.size(1) :].tolist())
        hidden = target.passes.model(tokens, output_hidden_states=True).hidden_states
        assert reply.norms[:2] == pytest.approx(
            [float(h[0, -1].norm()) for h in hidden[1:3]], rel=1e-4
        )


def test_each_row_of_a_batch_gets_its_own_edit_and_length(target):
    queries = [
        Query(asked, edits, 2 + len(edits) + index % 3)
        for index, edits in enumerate([(), *((edit,) for edit in EDITS)])
        for asked in (SHORT, prompt("One, two, three, four"))
    ]
    for query, together in zip(queries, target.passes.trace(queries), strict=True):
        (alone,) = target.passes.trace([query])
        assert together.text == alone.text
        assert torch.allclose(together.logits_V, alone.logits_V, atol=1e-3)
        clean = trace(target, query.prompt).logits_V
        assert torch.allclose(together.logits_V, clean, atol=1e-3) == (not query.edits)


def test_steering_adds_the_difference_of_means_and_ablation_takes_it_out(target):
    towards, away = (
        torch.stack([trace(target, asked).residuals_LH[1] for asked in side]).mean(0)
        for side in (DIRECTION.towards, DIRECTION.away)
    )
    steer, ablate = Steer(1, DIRECTION, 2), Ablate(1, DIRECTION)
    clean, steered = trace(target, SHORT), trace(target, SHORT, steer)
    shift = steered.residuals_LH - clean.residuals_LH
    assert not shift[0].any() and torch.allclose(shift[1], 2 * (towards - away), atol=1e-3)
    ablated, undone = trace(target, SHORT, ablate), trace(target, SHORT, steer, ablate)
    assert torch.allclose(undone.logits_V, ablated.logits_V, atol=1e-3)
    assert float((ablated.residuals_LH[1] - away) @ (towards - away)) == pytest.approx(0, abs=0.05)


def test_scaling_a_head_is_scaling_its_weights(target):
    found = trace(target, SHORT, ScaleHead(2, 1, 0)).logits_V
    weight = target.passes.model.model.layers[2].self_attn.o_proj.weight
    kept = weight.clone()
    weight[:, 8:16] = 0
    expected = target.passes.model(ids(target, SHORT)).logits[0, -1]
    weight.copy_(kept)
    assert torch.allclose(found, expected, atol=1e-3)


def test_a_patch_copies_and_a_clamp_bounds(target):
    patched, source = trace(target, SHORT, Patch(2, -1, LONG)), trace(target, LONG)
    assert torch.allclose(patched.logits_V, source.logits_V, atol=1e-3)
    clamped = trace(target, SHORT, Clamp(1, -0.5, 0.25)).residuals_LH[1]
    assert (clamped.min(), clamped.max()) == (-0.5, 0.25)


def test_a_bias_moves_the_named_tokens_alone_at_every_step(target):
    chat, tokens = target.passes.chat, Tokens((7, 7), (r"^\d$",), (" river",))
    moved = trace(target, SHORT, Bias(tokens, 2)).logits_V - trace(target, SHORT).logits_V
    named = {7, *(chat.completion(text)[0] for text in (*"0123456789", " river"))}
    assert set(moved.nonzero()[:, 0].tolist()) == named
    assert moved[7] == pytest.approx(2, abs=1e-4)
    assert trace(target, SHORT, Bias(Tokens(patterns=(r"^\d$",)), 99), tokens=5).text.isdigit()
    without = trace(target, SHORT, Bias(Tokens(patterns=("[a-z]",)), -math.inf), tokens=5).text
    assert without == without.upper()


def test_hooks_are_removed_when_a_pass_raises(target):
    model, before = target.passes.model, trace(target, SHORT).logits_V

    def hooks():
        return [len(m._forward_hooks) + len(m._forward_pre_hooks) for m in model.modules()]

    counts = hooks()
    for broken in (ScaleHead(1, 99, 2), ScaleHead(99, 0, 2)):
        with pytest.raises(IndexError):
            target.reply([Query(SHORT, (Steer(0, DIRECTION, 3), broken), 3)])
        assert hooks() == counts
    assert torch.equal(trace(target, SHORT).logits_V, before)


def test_no_query_and_no_prompt_is_computed_twice(target, monkeypatch):
    asked, read = prompt("A new question, and a rather long one at that"), []
    target.passes.clean.direction(DIRECTION)
    embedding = target.passes.model.get_input_embeddings()
    with embedding.register_forward_hook(lambda _, inputs, out: read.append(inputs[0].numel())):
        queries = [Query(asked, (Steer(1, DIRECTION, strength),)) for strength in (1, 2, 3)]
        first = target.reply(queries[:2] * 2)
        assert target.reply(queries)[:2] == first[:2]
    assert read == [ids(target, asked).size(1), 2, 1]
    monkeypatch.setattr(clean_passes, "CACHED_TOKENS", 1)
    assert len(set(target.reply([Query(prompt("evicted")), Query(prompt("as well"))]))) == 2


def test_a_target_that_cannot_be_used_is_named(tmp_path):
    with pytest.raises(UserError, match=r"env\.target_model\.name: cannot load"):
        assert FrozenTarget(ModelSettings(name=str(tmp_path / "absent"))).shape
    other = FrozenTarget(saved(GPT2Config(n_layer=1, n_head=2, n_embd=8), tmp_path))
    with pytest.raises(UserError, match="shaped like Llama or Qwen2"):
        other.reply([Query(SHORT)])
