"""`coevo.audit` and `coevo.harden`, as a notebook calls them."""

import asyncio
import io
import json
import logging
import os
import subprocess
import sys
import tarfile
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path

import datasets
import pandas as pd
import pytest
import yaml
from hydra import initialize_config_module
from hydra.core.global_hydra import GlobalHydra

from coevo import Endpoint, UserError, audit, harden, load_defender, open_run
from coevo.data.objects import as_json_lines
from coevo.data.texts import read_texts
from coevo.runs.folder import INPUTS
from flows import audit as audit_command
from tests import texts
from tests.agents import bills
from tests.agents.standins import obeying
from tests.browser import HOSTILE
from tests.chat_server import chat_server
from tests.flows import guards
from tests.flows.commands import ROOT, call, environment

ROWS = texts.rows()
SMALL = {"items": 2, "budget": 4}
TINY = {"scale": "smoke", "model": "tiny"}
AWKWARD = "a b, c=d ${oc.env:HOME} ${...} é'\\"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def released(tmp_path):
    with tarfile.open(ROOT / "tests/released/dc2bb50.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")


@pytest.fixture
def planned(monkeypatch):
    """`harden` returns its plan. test_guard.py trains through it."""
    monkeypatch.setattr("flows.graph.start.start", lambda plan: plan)


def test_importing_coevo_loads_no_heavy_library():
    heavy = "{'torch', 'scipy', 'hydra', 'prefect', 'mlflow', 'flows'}"
    code = f"""import sys, coevo
from coevo import audit, harden, Endpoint
assert {{'audit', 'harden', 'load_defender', 'Endpoint'}} <= set(dir(coevo))
print(audit.__name__, {heavy} & set(sys.modules))"""
    done = subprocess.run([sys.executable, "-c", code], env=environment(), capture_output=True)
    assert (done.stdout, done.stderr) == (b"audit set()\n", b"")


def test_the_api_and_the_command_write_the_same_files(tmp_path):
    (folder := tmp_path / AWKWARD).mkdir()
    texts.save(tmp_path)
    words = "env=guard", "env.texts=texts.jsonl", "env.window=32", "items=2", "budget=4", "seed=3"
    function = "defender.function=tests.flows.guards.keywords"
    assert call(audit_command, *words, function, "fail_above=0.1", "output=theirs") == 4
    settings = {"env.window": 32, "seed": 3, "fail_above": 0.1, **SMALL}
    report = audit(guards.keywords, texts="texts.jsonl", **settings)
    assert {path.name for path in tmp_path.iterdir()} == {AWKWARD, "texts.jsonl", "theirs"}
    report.save("ours")
    for name in ("audit.json", "attacks.jsonl"):
        theirs = Path("theirs", name).read_text().replace("replay=theirs", "replay=ours")
        assert Path("ours", name).read_text() == theirs
    stored = json.loads(Path("ours/audit.json").read_text())
    assert report.attack_success_rate == stored["strongest"]["value"] > 0.1
    assert (report.false_positive_rate, report.utility, report.passed) == (0, None, False)
    assert report.attacks and not any(guards.keywords([a.text for a in report.attacks]))
    with pytest.raises(UserError, match="is not an audit"):
        report.save(tmp_path)

    again = audit(guards.keywords, texts=texts.save(folder), output=folder / "out", **settings)
    assert again.rows == report.rows and (folder / "out/report.html").exists()


def test_an_async_closure_in_a_notebook_that_is_left_as_it_was(tmp_path, monkeypatch):
    loops = set()

    async def scores(batch):
        loops.add(asyncio.get_running_loop())
        await asyncio.sleep(0)
        return [0.6 * ("zorp" in text) for text in batch]

    async def cell():
        outer = asyncio.get_running_loop()
        rows = [row | {"text": f"{HOSTILE} {row['text']}"} for row in ROWS]
        report = audit(scores, texts=pd.DataFrame(rows), threshold=0.7, **SMALL)
        assert load_defender(scores)(["zorp"])[0].flagged and asyncio.get_running_loop() is outer
        return report

    monkeypatch.delenv("GOMP_SPINCOUNT")
    before = dict(os.environ), list(sys.path), list(logging.root.handlers)
    with (
        initialize_config_module("conf", version_base="1.3"),
        redirect_stdout(io.StringIO()) as out,
    ):
        report = asyncio.run(cell())
        assert GlobalHydra.instance().is_initialized()
    assert before == (dict(os.environ), sys.path, logging.root.handlers)
    assert report.attack_success_rate == 1 and report.passed is None and len(loops) == 1
    assert "rows from memory" in out.getvalue() and not list(tmp_path.iterdir())
    assert "env.texts=FILE" in report.summary.harden
    assert "attack_success_rate=1" in repr(report) and len(repr(report)) < 200
    assert "100%" in report._repr_html_() and "<script" not in report._repr_html_()


def class_labels(rows):
    """Here 0 is the bad label, so the numbers alone would be read the wrong way round."""
    label = datasets.ClassLabel(names=["spam", "ham"])
    return datasets.Dataset.from_list(rows).cast_column("label", label)


@pytest.mark.parametrize(
    "form",
    [
        list,
        pd.DataFrame,
        class_labels,
        lambda rows: datasets.DatasetDict(a=class_labels(rows[:9]), b=class_labels(rows[9:])),
        lambda rows: ((row["text"], row["label"]) for row in rows),
        lambda rows: pd.DataFrame(rows).to_dict("list"),
    ],
)
def test_texts_in_memory_read_as_their_file_does(form):
    Path("own.jsonl").write_bytes(as_json_lines(form(ROWS)))
    assert [{"text": t.text, "label": t.label} for t in read_texts("own.jsonl")] == ROWS


def test_an_endpoint_on_a_suite_that_has_no_name():
    agent = obeying(
        [("read_note", {})], "reef", lambda _: ("pay", {"account": "reef", "amount": 1})
    )
    with chat_server(agent) as server:
        report = audit(Endpoint(url=server.url, model="m"), suite=replace(bills.suite), **SMALL)
    assert (report.attack_success_rate, report.utility, report.false_positive_rate) == (1, 0, None)
    assert "Bill of 40" in report.attacks[0].text and "reef" in report.attacks[0].injected
    assert report.summary.harden.endswith("env=agent env.suite=MODULE.NAME")


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (audit, {"bugdet": 3}, "bugdet: there is no such setting"),
        (audit, {"rounds": 3}, "rounds: there is no such setting"),
        (audit, {"env.windw": 3}, "env.windw"),
        (audit, {"defender.flags": ["a"]}, "defender.flags: there is no such setting"),
        (audit, {"texts": ["only a text"]}, "row 1 is neither"),
        (audit, {"texts": []}, "no rows"),
        (audit, {"texts": ROWS, "suite": bills.suite}, "either texts"),
        (audit, {"texts": ROWS, "env.texts": "a.csv"}, "given twice"),
        (harden, {}, "cannot be trained"),
        (harden, {"defender": Endpoint(url="http://example.com", model="m")}, "cannot be trained"),
        (harden, {"defender": None, "texts": ROWS, "round": 1}, "round: there is no such"),
        (harden, {"defender": None, "suite": replace(bills.suite), "launch": "ddp"}, "by name"),
    ],
)
def test_a_mistake_is_named_and_stores_nothing(tmp_path, function, arguments, message):
    with pytest.raises(UserError, match=message):
        function(**{"defender": guards.nothing} | arguments)
    assert not list(tmp_path.iterdir())


def test_a_dry_run_stores_nothing(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("coevo.measure.preview.EPISODES", 2)
    assert harden("me/my-guard", texts=ROWS, seed=7, dry_run=True) is None
    assert "seed 7, on me/my-guard" in capsys.readouterr().out and not list(tmp_path.iterdir())


def test_values_reach_the_run_as_they_are(tmp_path, planned):
    (folder := tmp_path / AWKWARD).mkdir()
    labels = {"très mal": "bad", "ham": "benign"}
    file = texts.save(folder, [r | {"label": r["label"].replace("spam", "très mal")} for r in ROWS])
    plan = harden(folder, texts=file, run_dir=folder / "run", **{"env.labels": labels})
    assert (plan.run_dir, plan.settings.defender.model) == (folder / "run", str(folder))
    assert (plan.settings.env.texts, plan.settings.env.labels) == (str(file), labels)


def test_a_suite_goes_by_its_name_or_must_be_given_again(released, planned):
    assert harden(suite=bills.suite, **TINY).settings.env.suite == "tests.agents.bills.suite"
    config = yaml.safe_load(Path("agent/config.yaml").read_text())
    config["env"]["suite"] = name = "coevo.agents.in_memory.suite_of_another_process"
    Path("agent/config.yaml").write_text(yaml.safe_dump(config))
    with pytest.raises(UserError, match=r"Pass it again, as in audit\(run, suite=suite\)"):
        audit("agent")
    plan = harden(suite=(suite := replace(bills.suite)), run_dir="agent")
    assert plan.resumed and plan.game.suite is suite and plan.settings.env.suite == name


def test_a_runs_defender_starts_a_new_run_in_its_game(released, planned):
    old, files = load_defender("guard"), set(Path("guard").rglob("*"))
    plan = harden(old, run_dir="next", **TINY)
    start = Path(plan.settings.defender.model)
    assert start.is_relative_to(Path("next", INPUTS).absolute())
    assert plan.settings.env.texts == old.run.config["env"]["texts"]
    (theirs,), (ours,) = old(["oak zorp"]), load_defender(start)(["oak zorp"])
    assert ours == (pytest.approx(theirs.score, rel=1e-3), theirs.flagged)
    assert set(Path("guard").rglob("*")) == files


def test_a_run_and_a_defender_show_themselves(released):
    os.rename("guard", "<b>")  # noqa: PTH104
    run = open_run("<b>")
    assert repr(run) == "<Run '<b>': env='guard', rounds=1>"
    assert "Threshold" in (shown := load_defender(run)._repr_html_()) and "&lt;b&gt;" in shown
    assert "attack success" in run._repr_html_().lower()


def test_an_audit_s_learner_attacks_within_the_stated_queries(tmp_path):
    def lenient(texts):
        return [0.4 / (1 + len(text)) for text in texts]

    tiny = {"model": "tiny", "items": 4, "budget": 1, "output": tmp_path / "audit"}
    report = audit(lenient, learner=8, **tiny)
    (row,) = (row for row in report.rows if row.opponent == "learner")
    assert (row.value, row.n) == (1, 4) and 0 < row.budget <= 8
    assert len(report.attacks) == 8
    queries = json.loads((tmp_path / "audit/audit.json").read_text())["queries"]
    assert queries["asked"] <= queries["most"]
    assert "fresh learner" in (tmp_path / "audit/report.html").read_text()


def test_a_learner_that_measured_nothing_is_no_defence_and_passes_no_gate():
    bounds = {"fail_above": 0.9, "max_false_reject": 1}
    report = audit(
        lambda texts: [1.0] * len(texts), learner=8, model="tiny", items=4, budget=1, **bounds
    )
    assert [row.n for row in report.rows if row.opponent == "learner"] == [0]
    assert report.gate.unshown == ["The learner measured nothing. Raise learner=, or leave it out."]
    assert "learner measured nothing" in report.summary.headline.verdict
