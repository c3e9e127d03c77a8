"""An audit on other data never tests a defender on what it was trained on."""

import json
import shutil
import sys
import tarfile
from pathlib import Path

import pytest

from coevo import UserError
from coevo.defenders.trained_on import export_splits
from coevo.games.opsguard import OpsGuard
from coevo.runs.sources import write_source
from flows.audit import read_request
from tests.flows.configs import plan
from tests.issues.samples import json_lines

MORE = [{"title": f"Kiln {n} hums", "body": "It is loud.", "label": "bug"} for n in range(10)]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """With a run and an export that the release stored, and their data with ten more rows."""
    with tarfile.open(Path(__file__).parents[1] / "released/c11aa2c.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    Path("more.jsonl").write_text(Path("issues.jsonl").read_text() + json_lines(MORE))


def titles(game, split):
    return {entry.issue.title for entry in game.tracker.corpus.splits[split]}


def audited(*words):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", ["coevo", *words, "output=out"])
        return read_request().game


def assert_keeps_its_splits(game, own):
    assert titles(own, "test") <= titles(game, "test")
    assert not titles(game, "test") & (titles(own, "train") | titles(own, "validation"))


def test_a_released_run_deals_as_it_did_and_its_folder_is_not_changed():
    began = Path("finished/source.json").read_text()
    game = plan("run_dir=finished", "rounds=2").game
    assert json.loads(began)["summary"].splitlines()[-2] in game.source().summary
    assert titles(game, "test") != titles(OpsGuard(issues="issues.jsonl"), "test")
    assert titles(audited("run_dir=finished"), "test") == titles(game, "test")
    assert Path("finished/source.json").read_text() == began


@pytest.mark.parametrize(
    "defender",
    [
        "run_dir=finished",
        "env=opsguard defender.adapter=finished/adapters/defender",
        "env=opsguard defender.adapter=export/defender",
    ],
)
def test_more_rows_bring_no_trained_issue_into_the_test(defender):
    own = plan("run_dir=finished").game
    assert titles(OpsGuard(issues="more.jsonl"), "test") & titles(own, "train")
    export_splits(Path("finished"), Path("export"))
    assert_keeps_its_splits(audited(*defender.split(), "env.issues=more.jsonl"), own)


def test_a_released_export_is_tested_on_its_runs_test():
    game = audited("env=opsguard", "defender.adapter=export/defender", "env.issues=issues.jsonl")
    assert titles(game, "test") == titles(plan("run_dir=finished").game, "test")


def test_only_a_run_without_a_record_needs_its_own_data():
    own = plan("run_dir=finished").game
    shutil.move("more.jsonl", "issues.jsonl")
    with pytest.raises(UserError, match=r"Put it back at issues\.jsonl"):
        audited("run_dir=finished", "env.issues=issues.jsonl")
    write_source(Path("finished"), own.source())
    assert_keeps_its_splits(audited("run_dir=finished", "env.issues=issues.jsonl"), own)


def test_data_that_was_all_trained_on_is_refused():
    trained = titles(plan("run_dir=finished").game, "train")
    rows = map(json.loads, Path("issues.jsonl").read_text().splitlines())
    Path("seen.jsonl").write_text(json_lines(row for row in rows if row["title"] in trained))
    with pytest.raises(UserError, match="too few real issues that the defender was not trained on"):
        audited("run_dir=finished", "env.issues=seen.jsonl")
