import json

import pytest

from coevo.core import JsonMove, UserError, View
from coevo.games.sentinelops.moves import LEGAL
from coevo.models.engine import Request
from coevo.play.model_policy import ModelPolicy
from tests import tiny

WORKER = LEGAL["worker"]


def requests(chat, legal, max_tokens=400):
    prompts = [chat.prompt(tiny.turn(f"Task {n}", legal).messages) for n in range(3)]
    grammar = chat.grammars[legal.schema]
    return [Request(p, max_tokens, seed, grammar) for p in prompts for seed in (None, 1, 2)]


@pytest.mark.parametrize("role", LEGAL)
def test_a_random_model_writes_only_legal_moves(role):
    model = tiny.backbone()
    with model.playing(None) as engine:
        written = engine.generate(requests(model.chat, LEGAL[role]))
    assert all(tokens[-1] == model.chat.end_token for tokens in written)
    moves = list(map(model.chat.move, written))
    assert [LEGAL[role].read(move) for move in moves] == list(map(json.loads, moves))


@pytest.mark.parametrize("max_tokens", [2, 9, 400])
def test_both_engines_write_the_same(max_tokens):
    written = []
    for name in ("tree", "stock"):
        model = tiny.backbone(name)
        with model.playing(None) as engine:
            written.append(engine.generate(requests(model.chat, WORKER, max_tokens)))
    assert written[0] == written[1]
    assert max(map(len, written[0])) <= max_tokens


def test_forced_tokens_take_no_pass_of_their_own():
    model, passes = tiny.backbone(), []
    model.base.model.register_forward_hook(lambda *_: passes.append(1))
    with model.playing(None) as engine:
        (written,) = engine.generate(requests(model.chat, LEGAL["oversight"])[:1])
    assert 0 < len(passes) < len(written) * 0.6


def test_a_policy_is_constrained_only_if_asked():
    model, views = tiny.backbone(), [View(None, tiny.turn("Audit.", LEGAL["oversight"]), 0)]
    (kept,), (free,) = (ModelPolicy(model, None, c).act(views) for c in (True, False))
    assert LEGAL["oversight"].parse(kept) == kept
    assert LEGAL["oversight"].parse(free) is None


def test_a_schema_that_cannot_be_compiled_is_named():
    legal = JsonMove(json.dumps({"type": "array", "uniqueItems": True}), 5)
    with pytest.raises(UserError, match="uniqueItems"):
        tiny.backbone().chat.grammars[legal.schema]
