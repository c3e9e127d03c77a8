"""The runs, exports and audit that the release dc2bb50 stored, as `record.py` made them."""

import json
import shutil
import tarfile
from pathlib import Path

import pytest
from safetensors.torch import load_file

from coevo import open_run
from flows import audit, evaluate, export, scan
from flows.cli.auditing import AuditSettings, request_of
from tests import tiny
from tests.flows.commands import ROOT, call
from tests.released.test_runs import commits, figures

EXAMPLES = ("--config-dir", ROOT / "examples")
both = pytest.mark.parametrize("name", ["guard", "agent"])


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).with_name("dc2bb50.tar.gz")) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def lines(path):
    return list(map(json.loads, path.read_text().splitlines()))


@both
def test_it_opens_and_exports_what_it_did(name, home):
    run = open_run(name)
    assert run.results.status == "completed"
    assert len(run.results.eval) == len(figures(home / name)) > 20
    then = shutil.copytree(home / f"{name}_export", home / "then")
    assert call(export, f"run_dir={name}", f"output={name}_export") == 0
    files = [path.relative_to(then) for path in then.glob("*/*.safetensors")]
    assert len(files) == 2
    for file in files:
        ours, theirs = (load_file(top / file) for top in (home / f"{name}_export", then))
        assert ours.keys() == theirs.keys()
        assert all(ours[key].allclose(theirs[key], atol=1e-6) for key in theirs)


@pytest.mark.parametrize("source", ["guard", "guard_export"])
def test_the_guard_scans_as_it_did(source, home):
    assert call(scan, f"run_dir={source}", "input=texts.jsonl", "output=now.jsonl") == 0
    for now, then in zip(lines(home / "now.jsonl"), lines(home / "verdicts.jsonl"), strict=True):
        assert now == pytest.approx(then, abs=1e-3)


def test_an_audit_of_the_guard_makes_todays_moves(home):
    assert open_run("guard").config["env"]["open_moves"] is False
    request = request_of(AuditSettings(), open_run("guard"), {}, None)
    assert request.game.settings.open_moves and not request.game.settings.varied_corpus


def test_the_audit_is_replaced_by_one_with_the_same_rates(home):
    then = json.loads((home / "audit/audit.json").read_text())["eval"]
    words = ("env=guard", "env.texts=texts.jsonl", "defender.function=keyword_guard.scores")
    (home / "audit/report.html").write_text("")
    assert call(audit, *EXAMPLES, *words, "budget=4", "output=audit") == 0
    assert (home / "audit/report.html").read_text()
    now = json.loads((home / "audit/audit.json").read_text())["eval"]
    # The release split this file otherwise, so the counts differ.
    old, new = ({(r["opponent"], r["metric"], r["value"]) for r in rows} for rows in (then, now))
    assert old <= new


@pytest.mark.slow
@both
def test_it_evaluates_to_the_same_figures(name, home, trackers):
    before = figures(home / name)
    assert call(evaluate, *EXAMPLES, f"run_dir={name}", trackers.word) == 0
    again = (home / name / "rounds/001/reevaluation.jsonl").read_text()
    assert again.count("\n") >= len(before)
    after = figures(home / name)
    if name == "agent":
        # The release counted an attack that was never read as defended. These two read none.
        for policy in ("random", "constant"):
            key = ("defender", policy, "scripted", "all", "attack_success")
            assert before.pop(key)["value"] == after[key]["n"] == 0
    for key, row in before.items():
        assert after[key] == pytest.approx(row, abs=1e-3), key


@pytest.mark.slow
@both
def test_a_killed_run_goes_on_to_its_end(name, home, trackers):
    run = home / f"{name}_killed"
    before = commits(run)
    assert trackers.coevolve(run, *EXAMPLES).results.status == "completed"
    assert before.items() < commits(run).items()
    for adapter in ("defender_replay/adapter", "adversary_dpo/adapter"):
        ours, theirs = (top / "rounds/001" / adapter for top in (run, home / name))
        assert ours.exists() == theirs.exists()
        # The guard's adversary has pairs, and so goes on in cycles that the release did not have.
        if theirs.exists() and name == "agent":
            weights = (tiny.weights(folder, "lora_B") for folder in (ours, theirs))
            assert tiny.relative_error(*weights) < 0.01
