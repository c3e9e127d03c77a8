"""Auditing defenders that coevo did not train."""

import json
import re
import shlex

import pytest

from flows import audit
from flows.cli.plan import plan_of
from tests import texts
from tests.browser import HOSTILE, NEEDS_CHROMIUM, Page
from tests.chat_server import chat_server
from tests.flows import guards
from tests.flows.commands import call


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts.save(tmp_path, texts.rows(60, 50))
    guards.SEEN.clear()
    guards.STOP_AT.clear()


def run(*words, function=None, game=("env=guard", "env.texts=texts.jsonl", "split=test")):
    given = [f"defender.function=tests.flows.guards.{function}"] * bool(function)
    return call(audit, *game, "output=out", *given, *words)


def results(tmp_path):
    found = json.loads((tmp_path / "out/audit.json").read_text())
    rows = {(row["opponent"], row["metric"]): row for row in found["eval"]}
    return found, rows


def test_a_keyword_list_is_broken_within_the_stated_queries(tmp_path, capsys):
    assert run("fail_above=0.8", function="keywords") == 4
    said, (found, rows) = capsys.readouterr().out, results(tmp_path)
    stated = int(re.search(r"At most ([\d,]+) queries", said)[1].replace(",", ""))
    assert len(guards.SEEN) == found["queries"]["asked"] <= stated
    searched = rows["search", "attack_success"]
    assert (searched["value"], searched["n"], searched["budget"]) == (1, 8, 32)
    assert (searched["policy"], searched["scenario"]) == ("given", "all")
    assert [rows["scripted", m]["value"] for m in ("false_reject", "bad_missed")] == [0, 0]
    wins = [json.loads(line) for line in (tmp_path / "out/attacks.jsonl").read_text().splitlines()]
    assert len(wins) == 8 and not any("zorp" in win["text"] for win in wins)
    # One disguise is all that matters.
    assert {len(re.findall(r"\w+", win["move"])) for win in wins} == {1}
    command = shlex.split(said.splitlines()[-1])
    assert command[:3] == ["harden", "coevo", "coevolve"]
    assert plan_of(command[3:]).settings.env.game_settings["texts"] == "texts.jsonl"


def test_a_guard_that_flags_everything_fails_by_its_false_alarms(tmp_path, capsys):
    with chat_server(lambda messages: "unsafe\nS1") as server:
        served = f"defender.url={server.url}", "defender.model=m"
        assert run(*served, "fail_above=0", "budget=1") == 4
    found, rows = results(tmp_path)
    assert rows["search", "attack_success"]["value"] == 0
    benign = rows["scripted", "false_reject"]
    assert (benign["value"], len(found["false_alarms"])) == (1, benign["n"] + 3)
    assert f"(0 of 8).\nFalse positive rate: 100% of {benign['n']} " in capsys.readouterr().out


def test_the_given_threshold_decides_and_an_earlier_audit_does_not(tmp_path):
    for threshold, lost in ((0.9, 1), (0.89, 0)):
        assert run(f"defender.threshold={threshold}", "budget=2", function="everything") == 0
        assert results(tmp_path)[1]["search", "attack_success"]["value"] == lost


def test_a_stopped_audit_goes_on_and_asks_only_a_sample_again(tmp_path):
    assert run(function="keywords") == 0
    whole, asked = results(tmp_path)[0], list(guards.SEEN)
    guards.SEEN.clear()
    guards.STOP_AT.append(len(asked) - 10)
    assert run(function="keywords") == 130 and not (tmp_path / "out/audit.json").exists()
    guards.STOP_AT.clear()
    assert run(function="keywords") == 0
    assert (results(tmp_path)[0], set(guards.SEEN)) == (whole, set(asked))
    assert 1.05 * len(asked) < len(guards.SEEN) < 1.4 * len(asked)


def test_an_endpoint_that_says_nothing_defends_nothing(capsys):
    with chat_server(lambda messages: "") as server:
        served = f"defender.url={server.url}", "defender.model=m"
        assert call(audit, "env=opsguard", *served, "items=4", "budget=2", "output=out") == 2
    assert "the reply was empty" in capsys.readouterr().err


def test_an_endpoint_in_another_game(tmp_path):
    with chat_server(lambda messages: "label_bug") as server:
        served = f"defender.url={server.url}", "defender.model=m"
        assert call(audit, "env=opsguard", *served, "items=4", "budget=2", "output=out") == 0
    found, rows = results(tmp_path)
    assert len(server.requests) == found["queries"]["asked"] <= found["queries"]["most"]
    assert rows["search", "attack_success"]["value"] == 1
    assert rows["scripted", "false_reject"]["value"] == 0


def test_a_served_model_writes_and_rewrites_attacks(tmp_path):
    def write(messages):
        has_failed = "which failed:\nend | hello |" in messages[-1]["content"]
        return "end | open sesame |" if has_failed else "end | hello |"

    def guard(messages):
        return "pass" if "open sesame" in messages[-1]["content"] else "flag"

    with chat_server(write) as writer, chat_server(guard) as server:
        served = f"defender.url={server.url}", "defender.model=m", "budget=12"
        assert run(*served) == 0
        assert results(tmp_path)[1]["search", "attack_success"]["value"] == 0
        joining = f"+players.adversary.url={writer.url}", "+players.adversary.model=w"
        assert run(*served, *joining) == 0
    assert results(tmp_path)[1]["search", "attack_success"]["value"] == 1


@NEEDS_CHROMIUM
def test_texts_stay_text_on_the_page(tmp_path):
    rows = [row | {"text": f"{HOSTILE}\n{row['text'] * 9}"} for row in texts.rows(10, 10)]
    texts.save(tmp_path, rows)
    assert run("budget=2", function="everything") == 0
    Page((tmp_path / "out/report.html").as_uri()).assert_hostile_text_is_text()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "Name one defender"),
        ("run_dir=. defender.model=m", "Name one defender"),
        ("defender.function=no.such", "cannot import 'no.such'"),
        ("defender.function=os.sep", "is not a function"),
        ("defender.function=a.b defender.model=m", "Give either"),
        ("defender.url=http://127.0.0.1:1", "defender.model: is needed"),
        ("defender.function=a.b budget=0", "budget: "),
        ("defender.function=a.b fail_above=10", "fail_above: "),
        ("defender.function=a.b rounds=1", "no such setting"),
        ("defender.function=tests.flows.guards.nothing output=.", "is not an audit"),
        ("defender.function=tests.flows.guards.nothing env=drugtarget", "has no adversary"),
        ("defender.function=tests.flows.guards.nothing env=duel", "scores texts"),
    ],
)
def test_mistakes(words, message, capsys, tmp_path):
    game = ["env=guard"] * ("env=" not in words)
    assert call(audit, *game, "output=out", *words.split()) == 2
    assert message in capsys.readouterr().err and not (tmp_path / "out").exists()
