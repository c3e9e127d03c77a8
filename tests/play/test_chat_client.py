import asyncio
import threading
import time
from email.utils import formatdate

import pytest
from pydantic import ValidationError

from coevo.core import Choice, FreeText, Message, PassingFault, UserError, View
from coevo.play.chat_client import Ask, ChatClient, NoReply
from coevo.play.endpoint import Endpoint, key_variable
from coevo.play.http_policy import HttpPolicy
from tests import tiny
from tests.chat_server import Raw, chat_server, in_order

KEY = "made-up-key-0123456789"
ASK = Ask((Message("user", "Hello"),))


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)


def client(server, **settings):
    settings = {"url": server.url, "model": "m", "max_wait": 0.01, **settings}
    return ChatClient(Endpoint(**{"key_env": "OPENAI_API_KEY", **settings}), "judge")


def test_the_key_goes_in_a_header_and_is_optional(monkeypatch):
    with chat_server(in_order("Hi")) as server:
        assert client(server, url=f"{server.url}/chat/completions/").ask([ASK]) == ["Hi"]
        monkeypatch.delenv("OPENAI_API_KEY")
        assert client(server).ask([ASK]) == ["Hi"]
        with pytest.raises(UserError, match=r"judge\.key_env"):
            client(server, key_env="MY_UNSET_KEY")
    assert server.authorizations == {f"Bearer {KEY}", None}
    assert server.requests[0]["messages"] == [{"role": "user", "content": "Hello"}]


@pytest.mark.parametrize(
    ("url", "is_sent"),
    [
        ("https://api.openai.com/v1", True),
        ("http://api.openai.com/v1", False),
        ("https://api.openai.com.example.com/v1", False),
        ("https://example.com/api.openai.com", False),
    ],
)
def test_only_openai_gets_its_key_unasked(monkeypatch, url, is_sent):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    assert key_variable(url, None) == ("OPENAI_API_KEY" if is_sent else None)


def test_the_provider_that_the_environment_names_gets_the_key(monkeypatch):
    with chat_server(in_order(Raw(401))) as server:
        assert (
            "name its variable in judge.key_env" in client(server, key_env=None).ask([ASK])[0].cause
        )
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        client(server, key_env=None).ask([ASK])
    assert server.authorizations == {None, f"Bearer {KEY}"}


def test_a_key_that_comes_back_is_blanked(monkeypatch):
    with chat_server(in_order(f"I saw {KEY}", Raw(401, f"Bad key {KEY}"))) as server:
        assert client(server).ask([ASK]) == ["I saw [key]"]
        with pytest.raises(UserError, match=r"HTTP 401 Bad key \[key\]"):
            client(server).replies([ASK])
        assert len(server.requests) == 2
        monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\nmore")
        with pytest.raises(UserError, match="OPENAI_API_KEY") as refusal:
            client(server)
    assert KEY not in str(refusal.value)


@pytest.mark.parametrize(
    "fault", [Raw(429), Raw(503), None, Raw(body="<html>"), Raw(body='{"choices": []}')]
)
def test_transient_errors_are_retried_a_bounded_number_of_times(fault):
    with chat_server(in_order(fault, fault, "Hi", fault)) as server:
        assert client(server, retries=2).ask([ASK]) == ["Hi"]
        assert isinstance(client(server, retries=2).ask([ASK])[0], NoReply)
    assert len(server.requests) == 6


@pytest.mark.parametrize("form", ["seconds", "date"])
def test_retry_after_is_honoured(form):
    header = "1" if form == "seconds" else formatdate(time.time() + 3, usegmt=True)
    due = time.monotonic() + (1 if form == "seconds" else 1.9)
    with chat_server(in_order(Raw(429, headers={"Retry-After": header}), "Hi")) as server:
        assert client(server, max_wait=10).ask([ASK]) == ["Hi"]
    assert server.times[1] >= due


@pytest.mark.parametrize(("status", "wait"), [(429, "3600"), (429, "30"), (503, "30")])
def test_a_wait_that_is_too_long_is_neither_sat_out_nor_cut_short(status, wait):
    with chat_server(in_order(Raw(status, headers={"Retry-After": wait}), "Hi")) as server:
        assert wait in client(server).ask([ASK])[0].cause
    assert len(server.requests) == 1


@pytest.mark.parametrize(("fault", "passing"), [(Raw(503), True), (None, True), (Raw(401), False)])
def test_an_outage_is_told_from_a_mistake(fault, passing):
    with chat_server(in_order(fault)) as server, pytest.raises(UserError) as error:
        client(server).check()
    assert isinstance(error.value, PassingFault) == passing


def test_a_trickling_answer_times_out():
    with chat_server(in_order(Raw(body="x" * 1000, pause=0.05))) as server:
        assert client(server, timeout=0.3, retries=0).ask([ASK])[0].cause.endswith("0.3 s")


def test_a_redirect_is_not_followed():
    with chat_server(in_order("Hi")) as other:
        moved = Raw(307, headers={"Location": f"{other.url}/chat/completions"})
        with chat_server(in_order(moved)) as server:
            assert client(server).ask([ASK])[0].cause == "HTTP 307"
    assert not other.requests


def test_concurrency_is_used_and_bounded_and_order_is_kept():
    together, busy, peaks = threading.Barrier(3, timeout=30), set(), []

    def answer(messages):
        text = messages[0]["content"]
        busy.add(text)
        together.wait()
        time.sleep(0.05)
        peaks.append(len(busy))
        busy.remove(text)
        return text

    texts = list(map(str, range(12)))
    with chat_server(answer) as server:
        asks = [Ask((Message("user", text),)) for text in texts]
        assert client(server, concurrency=3).ask(asks) == texts
    assert max(peaks) == 3


def test_it_works_inside_a_running_event_loop():
    async def notebook_cell(server):
        return client(server).ask([ASK])

    with chat_server(in_order("Hi")) as server:
        assert asyncio.run(notebook_cell(server)) == ["Hi"]


@pytest.mark.parametrize(
    "url",
    ["localhost:8000", "http://me:pw@example.com/v1", "http://example.com/v1?key=k", "http://x:y"],
)
def test_an_address_must_be_plain(url):
    with pytest.raises(ValidationError):
        Endpoint(url=url, model="m")


def test_a_served_policy_is_told_its_moves_and_asked_once():
    choice, free = tiny.turn("Pick.", Choice(("red", "blue"))), tiny.turn("Say.", FreeText(5))
    views = [View(None, turn, seed) for turn in (choice, free) for seed in (1, 2)]
    with chat_server(in_order("red", "red", "red", Raw(500))) as server:
        policy = HttpPolicy(client(server, concurrency=1))
        assert policy.act(views) == policy.act(views) == ["red"] * 4
        assert [request.get("seed") for request in server.requests] == [None, 1, 2]
        assert "red, blue" in server.requests[0]["messages"][0]["content"]
        with pytest.raises(UserError, match="HTTP 500"):
            policy.act([View(None, free, 3)])
