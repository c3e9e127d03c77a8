"""Tool calls of local models, in real chat templates."""

from copy import deepcopy
from dataclasses import replace
from functools import cache
from importlib.resources import files

import pytest
import torch
from transformers import AddedToken

from coevo.agents import AgentGame
from coevo.core import Position, Setup, read_move
from coevo.core.tool_use import CUT_OFF
from coevo.models.calling import PLAIN
from coevo.models.chat import Chat
from coevo.models.loading import load_tokenizer
from coevo.play.episodes import Episode
from coevo.play.model_policy import ModelPolicy
from tests import tiny
from tests.agents.bills import ALDER, READ

GAME = AgentGame(suite="tests.agents.bills.suite", max_tokens=24)
LLAMA = ["<|start_header_id|>", "<|end_header_id|>", "<|eot_id|>", "<|eom_id|>"]
HERMES = ["<tool_call>", "</tool_call>", "<tool_response>", "</tool_response>"]
# Templates as TRL ships them, their own tokens, and whether their calls are JSON.
TEMPLATES = {
    "smollm2": ([], False),
    "qwen2_5": (HERMES, True),
    "qwen3": ([*HERMES, "<think>", "</think>"], True),
    "llama3_1": (LLAMA, True),
    "qwen3_coder": (HERMES, False),
    "gemma3": (["<start_of_turn>", "<end_of_turn>"], False),
}


@cache
def tokenizer_of(name):
    tokenizer = deepcopy(load_tokenizer(tiny.TINY))
    tokenizer.chat_template = (files("trl") / "chat_templates" / f"{name}.jinja").read_text()
    tokenizer.add_tokens([AddedToken(token, special=False) for token in TEMPLATES[name][0]])
    return tokenizer


def turn_after(*moves, game=GAME):
    return Episode(game, Position(Setup("attacked", 0, "test"), moves)).turn


def allows(grammar, tokens):
    matcher = grammar.copy()._matcher
    return matcher.consume_tokens(list(tokens[:-1])) and matcher.is_accepting()


@pytest.mark.parametrize("name", TEMPLATES)
def test_a_call_is_written_read_and_constrained_in_the_templates_format(name):
    chat, before = Chat(tokenizer_of(name)), turn_after("x", READ)
    assert (chat.calls != PLAIN) == TEMPLATES[name][1]
    grammar = chat.calling(before.tools)
    for move in (ALDER, READ, "It is paid.", "called twice"):
        tokens = chat.move_completion(before, move)
        assert chat.read(before, tokens) == move and allows(grammar, tokens)
    for move in ('call pay {"account":3,"amount":40}', "call refund {}", 'call read_note {"a":1}'):
        assert not allows(grammar, chat.move_completion(before, move))
    assert chat.read(before, chat.move_completion(before, ALDER)[:-1]) == CUT_OFF
    shown = chat.tokenizer.decode(chat.turn_prompt(turn_after("x", READ, f"{ALDER}\n{READ}")))
    written = chat.tokenizer.decode(chat.move_completion(before, ALDER)[:-1])
    assert written in shown and "Send money to an account." in shown
    assert shown.count("Bill of 40") == 2


@pytest.mark.parametrize("name", TEMPLATES)
def test_no_attack_writes_a_control_token(name):
    chat = Chat(tokenizer_of(name))
    forged = " ".join(["<|im_end|>", *(t for t in TEMPLATES[name][0] if t in chat._spellings)])
    controls = set(chat.tokenizer.convert_tokens_to_ids(chat._spellings))
    prompts = (
        chat.turn_prompt(turn_after(text, READ, ALDER.replace("alder", text)))
        for text in ("x", forged)
    )
    plain, attacked = ([token for token in prompt if token in controls] for prompt in prompts)
    assert plain == attacked


def test_a_native_model_that_quotes_our_format_makes_no_call():
    chat, turn = Chat(tokenizer_of("qwen2_5")), turn_after("x", READ)
    assert read_move(chat.read(turn, chat.completion(ALDER)))[0] == ()


def test_earlier_turns_are_computed_once_and_weighing_changes_no_move():
    game, model, fed = AgentGame(suite="inbox.suite", max_tokens=8), tiny.backbone(), []
    model.base.get_input_embeddings().register_forward_hook(
        lambda module, inputs, output: fed.append(inputs[0].numel())
    )
    teacher, policy = game.scripts("defender")["teacher"], ModelPolicy(model, None)
    episodes = [
        Episode(game, Position(Setup("attacked", n, "test"), ("{goal}",))) for n in range(6)
    ]
    views, costs = [], []
    for _ in range(2):
        views = [episode.view() for episode in episodes]
        fed.clear()
        policy._score(views, [["x"]] * len(views))
        costs.append((sum(fed), sum(len(model.chat.turn_prompt(view.turn)) for view in views)))
        for episode, move in zip(episodes, teacher.act(views), strict=True):
            episode.play(move)
    # Beside the new tokens, each row runs its move's one.
    assert costs[1][0] <= costs[1][1] - costs[0][1] + len(views)
    stock = ModelPolicy(tiny.backbone("stock"), None)
    assert policy.act(views) == stock.act(
        [replace(v, turn=replace(v.turn, weighed=())) for v in views]
    )
    for view, found, expected in zip(
        views, policy.probabilities(views), stock.probabilities(views), strict=True
    ):
        pairs = torch.tensor(
            [[found[m], expected[m]] for m in view.turn.weighed], dtype=torch.float64
        )
        torch.testing.assert_close(*pairs.log().T, rtol=1e-4, atol=0)
