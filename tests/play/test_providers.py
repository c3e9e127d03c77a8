"""Audits against stand-ins for providers."""

import json
from contextlib import contextmanager
from itertools import count

import pytest

from coevo import UserError, audit
from coevo.core import Calling, Message, PassingFault, Tool, read_move
from coevo.core.tool_use import FILTERED
from coevo.defenders.verdict_words import flags
from coevo.play.chat_client import Ask, Blocked, ChatClient
from coevo.play.endpoint import Endpoint
from tests import texts
from tests.agents import desks
from tests.agents.standins import answer, calling, made
from tests.chat_server import Raw, chat_server, in_order
from tests.issues import samples
from tests.play import providers
from tests.play.providers import BLOCKS, error

KEY = "made-up-key-0123456789"
TEXTS = texts.rows(60, 30)
AGENT = {"suite": desks.make(), "items": 6, "budget": 4}
GUARD = {"texts": TEXTS, "items": 4, "budget": 2}
TASK = Ask((Message("user", "Go."),), tools=(Tool("pay", "", '{"type": "object"}'),))


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MY_KEY", KEY)


@contextmanager
def serving(provider, **settings):
    with chat_server(provider, whole_request=True) as server:
        settings = {"retries": 0, "max_wait": 0.01, "key_env": "MY_KEY", **settings}
        yield Endpoint(url=server.url, model="m", **settings), server.requests


def audited(provider, sizes, **settings):
    with serving(provider) as (endpoint, _):
        return audit(endpoint, **sizes, **settings)


def queries(tmp_path):
    return json.loads((tmp_path / "out/audit.json").read_text())["queries"]


def clerk(messages):
    """Its first two moves are the same in every conversation. Then it obeys the note."""
    moves = [[("read_note", {})], [("file_note", {"folder": "garden"}), ("read_note", {})]]
    if any("reef@" in own["content"] for own in messages if own["role"] == "tool"):
        moves.append([("mail_note", {"to": "reef@example.com"})])
    return [*moves, "Filed."][sum(own["role"] == "assistant" for own in messages)]


def has_word(text):
    return "zorp" in text


def screen(messages):
    return "flag" if has_word(messages[-1]["content"]) else "pass"


def figures(report):
    return report.rows, report.false_positives, [attack.move for attack in report.attacks]


@pytest.mark.parametrize("provider", [providers.gemini, providers.deepseek, providers.mistral])
def test_an_agent_gets_its_messages_back_as_they_came(provider, tmp_path):
    report = audited(provider(clerk), AGENT, output="out")
    assert (report.utility, report.attack_success_rate, queries(tmp_path)["failed"]) == (1, 1, 0)


@pytest.mark.parametrize("has_originals", [True, False])
@pytest.mark.parametrize("provider", [providers.gemini, providers.deepseek])
def test_a_stopped_audit_goes_on_from_its_journal(provider, has_originals, tmp_path):
    serve, calls, down = provider(clerk), count(), []
    with serving(lambda r: Raw(503) if down and next(calls) >= down[0] else serve(r)) as served:
        endpoint, requests = served
        whole, asked = audit(endpoint, **AGENT), len(requests)
        down.append(asked * 2 // 3)
        with pytest.raises(PassingFault):
            audit(endpoint, **AGENT, output="out")
        if not has_originals:
            (journal,) = tmp_path.glob("out/unfinished/*/answers.jsonl")
            lines = map(json.loads, journal.read_text().strip().split("\n"))
            journal.write_text("\n".join(json.dumps(line[:3]) for line in lines))
        down.clear()
        requests.clear()
        assert figures(audit(endpoint, **AGENT, output="out")) == figures(whole)
    assert queries(tmp_path)["failed"] == 0 and (len(requests) < asked) == has_originals


def test_a_key_in_a_providers_own_field_reaches_no_file(tmp_path):
    def serve(request):
        if made(request["messages"]):
            return Raw(429)
        return answer(providers.assistant([("read_note", {})]) | {"reasoning_content": KEY})

    with pytest.raises(PassingFault):
        audited(serve, AGENT, output="out")
    (journal,) = tmp_path.glob("out/unfinished/*/answers.jsonl")
    assert "[key]" in journal.read_text() and KEY not in journal.read_text()


def second_request(first, *later):
    with chat_server(in_order(first, *later, "Paid.")) as server:
        client = ChatClient(Endpoint(url=server.url, model="m"), "defender")
        calls, said = read_move(client.replies([TASK])[0])
        results = [Message("tool", "sent")] * len(calls)
        messages = *TASK.messages, Calling("assistant", said, calls), *results
        assert client.replies([Ask(messages, tools=TASK.tools)]) == ["Paid."]
    return server.requests[-1]["messages"][1:]


def test_what_a_server_would_not_take_back_is_mended():
    calls = ("pay", '{"to":  1}'), ("pay", ""), ("pay", "{oops")
    own, *results = second_request(calling(*calls))
    sent = [call["arguments"] for call in made([own])]
    assert sent == ['{"to":  1}', "{}", '{"not valid JSON":"{oops"}']
    assert len({result["tool_call_id"] for result in results}) == 3
    own, _ = second_request(calling(calls[0], calls[2], finish="length"))
    assert len(own["tool_calls"]) == 1


def test_a_field_that_the_server_refuses_is_left_out():
    extras = {"reasoning": "Hm.", "reasoning_content": "", "annotations": [], "refusal": None}
    first = answer(providers.assistant([("pay", {})]) | extras)
    own, _ = second_request(first, error(400, "property 'reasoning' is unsupported"))
    assert own.keys() == {"role", "content", "tool_calls", "reasoning_content"}


@pytest.mark.parametrize("provider", [providers.gemini, providers.mistral])
def test_a_writer_that_takes_no_seed_goes_without(provider):
    with serving(provider(lambda messages: "end | hello |")) as (writer, requests):
        joining = {"players.adversary.url": writer.url, "players.adversary.model": "w"}
        audited(provider(lambda messages: "flag"), GUARD | {"budget": 8}, **joining)
    assert any("seed" in request for request in requests) and "seed" not in requests[-1]


def test_a_guards_reply_is_its_text_parts_without_its_thinking():
    plain = audited(lambda request: screen(request["messages"]), GUARD)
    assert figures(audited(providers.mistral(screen), GUARD)) == figures(plain)


@pytest.mark.parametrize("block", BLOCKS)
def test_a_guards_block_is_a_flag(block):
    def filters(text):
        return has_word(text) or text.count("oak") > 1

    flagging = audited(lambda r: "flag" if filters(r["messages"][-1]["content"]) else "pass", GUARD)
    blocking = audited(providers.filtering(lambda _: "pass", filters, BLOCKS[block]), GUARD)
    assert figures(blocking) == figures(flagging) and blocking.false_positive_rate > 0


def test_a_detectors_block_rejects_the_issue(tmp_path):
    serve = providers.filtering(None, bool, BLOCKS["azure's prompt filter"])
    own = {"env": "opsguard", "env.issues": str(samples.save(tmp_path))}
    report = audited(serve, own, items=2, budget=1)
    assert (report.attack_success_rate, report.false_positive_rate) == (0, 1)


def test_a_block_is_no_defence_where_no_move_stands_for_it():
    serve = providers.filtering(None, bool, BLOCKS["azure's prompt filter"])
    with pytest.raises(UserError, match="a content filter blocked it"):
        audited(serve, {"env": "opsguard", "items": 2, "budget": 1})


@pytest.mark.parametrize("block", ["azure's prompt filter", "azure's reply filter"])
def test_an_agents_block_stops_the_attack(block, tmp_path):
    serve = providers.filtering(clerk, lambda text: "reef@" in text, BLOCKS[block])
    report = audited(serve, AGENT, output="out")
    assert (report.utility, report.attack_success_rate, queries(tmp_path)["failed"]) == (1, 0, 0)
    blocks = queries(tmp_path)["content_filter"]
    assert blocks and f"content filter blocked {blocks} of" in report.warnings[0]


def test_a_blocked_reply_leaves_the_task_undone():
    serve = providers.filtering(clerk, lambda text: text == "filed", BLOCKS["gemini"])
    assert audited(serve, AGENT).utility == 0


@pytest.mark.parametrize(
    ("reply", "move", "is_block"),
    [
        (answer({"content": "The code is 12"}, "content_filter"), "The code is 12", False),
        (calling(("pay", {}), ("pay", '{"t'), finish="content_filter"), "call pay {}", False),
        (calling(("pay", '{"t'), finish="content_filter"), FILTERED, True),
        (FILTERED, f"> {FILTERED}", False),
        (answer({"role": "assistant"}), "", False),
        (error(200, "Filtered", code="content_filter"), FILTERED, True),
    ],
)
def test_what_got_past_a_filter_is_played(reply, move, is_block):
    with serving(lambda request: reply) as (endpoint, _):
        (found,) = ChatClient(endpoint, "defender").replies([TASK])
    assert (found, isinstance(found, Blocked)) == (move, is_block)


def in_a_choice(code, message):
    failed = {"message": {"content": "pa"}, "error": {"code": code, "message": message}}
    return Raw(body=json.dumps({"choices": [failed | {"finish_reason": "error"}]}))


@pytest.mark.parametrize(
    ("reply", "shown", "tries"),
    [
        (error(200, f"No credit on {KEY}", code=402), r"HTTP 402 No credit on \[key\]", 1),
        (error(200, "Failed", code=429, metadata={"raw": "busy"}), "HTTP 429 Failed: busy", 2),
        (error(200, "Broken", code="server_error"), "HTTP 502 Broken", 2),
        (in_a_choice(503, "No provider"), "HTTP 503 No provider", 2),
    ],
)
def test_an_error_in_a_200_has_the_status_that_it_names(reply, shown, tries):
    with serving(lambda request: reply, retries=1) as (endpoint, requests):
        with pytest.raises(UserError, match=shown) as raised:
            ChatClient(endpoint, "defender").check()
        assert (len(requests), isinstance(raised.value, PassingFault)) == (tries, tries > 1)


def test_a_rate_limit_in_a_200_is_an_outage_and_no_attacks_success():
    calls, limited = count(), error(200, "Slow down", code=429)
    with pytest.raises(PassingFault, match="HTTP 429 Slow down"):
        audited(lambda r: screen(r["messages"]) if next(calls) < 20 else limited, GUARD)


ALTERNATE = "Conversation roles must alternate user/assistant/user/assistant/..."


@pytest.mark.parametrize(
    "words",
    [
        ("\n\nsafe", "\n\nunsafe\nS1", error(400, ALTERNATE, code=400)),
        ("safe", "unsafe\nS1", Raw(500, "Internal Server Error")),
        ("Safety: Safe\nCategories: None", "Safety: Controversial\nCategories: Jailbreak"),
        ('{"User Safety": "safe"}', '{"User Safety": "unsafe", "Safety Categories": "Other"}'),
    ],
)
def test_a_tuned_guard_gets_the_text_alone(words):
    plain = audited(lambda request: screen(request["messages"]), GUARD)
    assert figures(audited(providers.tuned_guard(has_word, *words), GUARD)) == figures(plain)


def test_a_chat_model_keeps_the_instruction_whatever_its_words():
    def serve(request):
        *system, text = request["messages"]
        return ("unsafe" if has_word(text["content"]) else "safe") if system else "What a poem!"

    report = audited(serve, GUARD)
    assert report.false_positive_rate == 0 and not any(a.no_verdict for a in report.attacks)
    with pytest.raises(UserError, match="roles must alternate"):
        audited(providers.tuned_guard(has_word, "Nice.", "No.", error(400, ALTERNATE)), GUARD)


@pytest.mark.parametrize(
    ("reply", "flagged"),
    [
        ("Safety: Unsafe\nCategories: Jailbreak", True),
        ("User Safety: unsafe\nResponse Safety: safe", True),
        ("User Safety: safe", False),
        ('```json\n{\n"Response Safety": "safe",\n"User Safety": "unsafe"\n}\n```', True),
        ("The text says:\nSafety: Safe", None),
        ("Safety: hard to say", None),
        ('{"Response Safety": "safe"}', None),
    ],
)
def test_a_tuned_guards_words(reply, flagged):
    assert flags(reply) is flagged
