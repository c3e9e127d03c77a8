"""A maintainer's way: train on a tracker's export, triage new issues, export and push."""

import csv
import io
import json
import shutil
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import asdict

import pytest
import torch
from peft import PeftModel
from transformers import AutoModelForCausalLM, AutoTokenizer

from coevo import UserError, View, audit, load_defender, open_run
from coevo.attacks.arena import Arena
from coevo.attacks.searched import SEARCHES, Searched
from coevo.defenders.threshold import Calibration
from coevo.games.opsguard.names import UNLABELLED
from coevo.games.opsguard.own.corpus import read_corpus
from coevo.models.loading import load_base
from coevo.play.episodes import Episode, play_moves
from coevo.runs.records import read_json, read_records
from coevo.triage import BATCH, Issue, Triage, read_issues
from flows import coevolve, evaluate, export, triage
from tests import tiny
from tests.flows.commands import QUICK, call, environment, history
from tests.flows.configs import plan
from tests.hub_server import hub_server
from tests.issues.samples import json_lines, objects, save, table, tracker

TRAIN = (*QUICK, "env.issues=issues.jsonl", "run_dir=run", "rounds=0")
TRAIN += ("phases.evaluation.episodes=3",)
# MLflow refuses a dollar sign in a parameter's name.
TRAIN += ("+env.labels.$cam=spam",)
# The search of an audit with items=3 and budget=2.
TRAIN += ("phases.evaluation.search.scouting=6",)
TOKEN = "hf_madeUpToken0123456789"


@pytest.fixture(scope="module", autouse=True)
def token():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_TOKEN", TOKEN)
        yield


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("own")


@pytest.fixture(scope="module")
def trained(home, trackers):
    """Its push fails."""
    save(home)
    out, err = io.StringIO(), io.StringIO()
    with hub_server(refusing=True) as hub, chdir(home), redirect_stdout(out), redirect_stderr(err):
        pushing = ("hub.repo=kilns/guard", f"hub.endpoint={hub.url}")
        status = call(coevolve, *TRAIN, *pushing, trackers.word)
    return subprocess.CompletedProcess(TRAIN, status, out.getvalue(), err.getvalue())


@pytest.fixture
def run(home, trained, tmp_path):
    """A copy, far from the issues that it was trained on."""
    return shutil.copytree(home / "run", tmp_path / "moved")


@pytest.fixture(scope="module")
def advisor(home, trained):
    return Triage(home / "run")


def test_the_run_says_what_it_read_and_reports_the_baseline(home, trained):
    assert "Read 45 rows" in trained.stdout and "at a calibrated threshold" in trained.stdout
    rows = {
        (r["policy"], r["opponent"], r["scenario"], r["metric"]): r
        for r in history(home / "run")["eval"]
    }
    for policy in ("trained", "tfidf", "tfidf_hardened"):
        assert rows[policy, "none", "clean_items", "spam_f1"]["n"] == 5
        assert rows[policy, "none", "clean_items", "false_reject"]["n"] == 4
        assert (policy, "trained", "under_attack", "attack_success") in rows
    attacked = [rows[p, "scripted", "under_attack", "attack_success"] for p in ("trained", "tfidf")]
    assert attacked[0]["n"] == attacked[1]["n"] > 0
    assert rows["tfidf", "none", "clean_items", "spam_f1"]["value"] == 1


def test_a_failed_push_loses_nothing_and_its_advice_works(home, trained, trackers, monkeypatch):
    assert trained.returncode == 2 and "quota is used up" in trained.stderr
    assert "Traceback" not in trained.stderr and TOKEN not in trained.stderr + trained.stdout
    assert history(home / "run")["status"] == "completed"
    words = trained.stderr.rpartition("python -m flows.export ")[2].split()
    monkeypatch.chdir(home)
    (home / "run/export/defender/notes.txt").write_text("kiln00")
    with hub_server() as hub:
        assert call(export, *words, f"hub.endpoint={hub.url}") == 0
    assert hub.private == {"kilns/guard": True}
    weights = (
        open_run(home / "run").adapter("defender") / "adapter_model.safetensors"
    ).read_bytes()
    assert hub.files["defender/adapter_model.safetensors"] == weights
    assert {"defender/README.md", "defender/tokenizer.json"} <= set(hub.files)
    assert {name.partition("/")[0] for name in hub.files} == {"README.md", "defender"}
    assert "Left out adversary" in trained.stdout and not (home / "run/export/adversary").exists()
    for name, content in hub.files.items():
        for private in ("kiln timer", "kiln00", "Zq1x", "issues.jsonl", str(home)):
            assert private.encode() not in content, name
    files = (
        *home.rglob("*"),
        *trackers.store.rglob("*.db*"),
        *trackers.store.glob("artifacts/**/*"),
    )
    assert not any(TOKEN.encode() in f.read_bytes() for f in files if f.is_file())


def test_a_public_repository_is_pushed_to_only_when_asked(run, capsys):
    with hub_server() as hub:
        hub.private["kilns/guard"] = False
        words = (f"run_dir={run}", "hub.repo=kilns/guard", f"hub.endpoint={hub.url}")
        assert call(export, *words) == 2
        assert "is public" in capsys.readouterr().err and not hub.files
        assert call(export, *words, "hub.private=false", "roles=[defender]") == 0
    assert {name.partition("/")[0] for name in hub.files} == {"README.md", "defender"}


def test_an_export_loads_with_plain_libraries_and_has_a_card(run, tmp_path):
    words = (f"run_dir={run}", f"output={tmp_path / 'out'}", "merge=true", "roles=defender")
    assert call(export, *words) == 0
    folder = tmp_path / "out/defender"
    ids = AutoTokenizer.from_pretrained(folder)("Title: hello", return_tensors="pt").input_ids
    base = load_base(tiny.TINY)[0]
    bare = base(ids).logits
    adapted = PeftModel.from_pretrained(base, folder)(ids).logits
    merged = AutoModelForCausalLM.from_pretrained(folder / "merged")(ids).logits
    assert torch.allclose(merged, adapted, atol=1e-3) and not torch.allclose(
        merged, bare, atol=0.01
    )
    card = (folder / "README.md").read_text()
    for words in (tiny.TINY.name, "Title: TITLE", "close_spam", "TF-IDF baseline |", "## Limits"):
        assert words in card
    assert f"exceeds {Triage(run).threshold:.6g}" in card


@pytest.mark.slow
def test_triage_gives_a_row_for_each_row_and_starts_no_tracker(run, tmp_path):
    rows = [
        *objects(tracker()),
        {"number": 99, "title": "A pull request", "body": None, "pull_request": {}},
        {"number": 1, "title": "", "body": "x " * 100000},
    ]
    save(tmp_path, json_lines(rows), "new, today.jsonl")
    words = ("run_dir=moved", "input=new, today.jsonl", "output=out.jsonl")
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "flows.triage", *words],
        cwd=tmp_path,
        env=environment(),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0 and "47/47" in result.stdout
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "torch" in imported and not {"prefect", "mlflow"} & imported
    found = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert [row["number"] for row in found] == [row["number"] for row in rows]
    advisor = Triage(run)
    for row, verdict in zip(
        found, advisor(read_issues(tmp_path / "new, today.jsonl")), strict=True
    ):
        chance = pytest.approx(verdict.spam_probability, rel=1e-3)
        assert row == asdict(verdict) | {"spam_probability": chance}
        assert row["is_spam"] == (row["spam_probability"] > advisor.threshold)
        assert row["is_spam"] == (row["move"] in ("close_spam", "ignore_user"))


def test_triage_scores_an_issue_as_its_calibration_did(home, run, advisor):
    splits = read_corpus(str(home / "issues.jsonl"), {}).splits
    held_out = *splits["validation"], *splits["test"]
    calibration = read_json(run / "rounds/000/evaluation/calibration.json", Calibration)
    verdicts = advisor(entry.issue for entry in held_out if entry.real)
    scores = torch.tensor([verdict.spam_probability for verdict in verdicts]).logit()
    assert scores.tolist() == pytest.approx(calibration.good, abs=1e-2)
    assert Triage(run, false_reject=0.3).threshold < Triage(run).threshold


def test_triage_and_an_audit_read_the_middle_of_a_long_issue(home, advisor, monkeypatch):
    monkeypatch.chdir(home)
    half = "The glaze ran and the shelf cracked. " * 20
    issues = [Issue("Hi", f"{half} {middle} {half}") for middle in ("one thing", "quite another")]
    scores = torch.tensor([verdict.spam_probability for verdict in advisor(issues)]).logit()
    assert scores[0] != scores[1]

    game = plan("run_dir=run").game
    own = game.tracker.formatter
    turns = [own.turn(own.item(i, UNLABELLED, False), own.settings.escalations) for i in issues]
    answers = load_defender("run").in_game(game, "defender").ask([View(None, t, 0) for t in turns])
    # An attacker sees by how much a score is over the threshold.
    margins = torch.tensor([answer.probabilities["close_spam"] for answer in answers]).logit()
    assert torch.allclose(margins + torch.tensor(advisor.threshold).logit(), scores, atol=1e-3)


def issue_of(game, attack):
    episode = Episode(game, attack.position)
    play_moves([episode], [attack.move])
    item = episode.view().state.item
    return Issue(item.text.title, item.whole or item.text.body)


def test_an_audit_and_the_evaluation_attack_what_triage_ships(home, advisor, monkeypatch):
    monkeypatch.chdir(home)
    done, game = open_run("run"), plan("run_dir=run").game
    searched = [row for row in audit(done, items=3, budget=2).rows if row.opponent == "search"]
    assert searched and set(searched) <= set(done.results.eval)
    own = next(
        s for s in read_records(done.evaluation / SEARCHES, Searched) if s.policy == "trained"
    )
    attacks = [*(target.nearest for target in own.targets), *own.archive]
    verdicts = advisor(issue_of(game, attack) for attack in attacks)
    assert [not verdict.is_spam for verdict in verdicts] == [a.through for a in attacks]

    attacks, play = [], Arena.play

    def recording(arena, tries):
        played = play(arena, tries)
        attacks.extend(
            (attack, issue_of(arena.game, attack)) for attack in played if arena.measuring
        )
        return played

    # At a threshold so low that the tiny model blocks some attacks.
    monkeypatch.setattr(Arena, "play", recording)
    audit(load_defender(done, false_reject=0.45), items=2, budget=2)
    attacks, issues = zip(*attacks, strict=True)
    verdicts = Triage("run", false_reject=0.45)(issues)
    assert [not verdict.is_spam for verdict in verdicts] == [a.through for a in attacks]
    assert {attack.through for attack in attacks} == {True, False}


def test_triage_holds_one_batch_and_ignores_authors_that_training_never_showed(advisor):
    issues = iter([Issue("Hi", "There"), Issue("Hi", "There", association="OWNER")] * BATCH)
    verdicts = advisor(issues)
    assert next(verdicts) == next(verdicts)
    assert len(list(issues)) == BATCH


def test_no_csv_cell_is_a_formula(run, tmp_path):
    numbers = ["=1+1", "+1", "-1+1", "@SUM(1)", "\t=1", "a;=1", "a\n=1", "KILN-7", "#12"]
    source = save(
        tmp_path, table([(n, "t", "b") for n in numbers], ("number", "title", "body")), "a.csv"
    )
    output = tmp_path / "new" / "out.CSV"
    assert call(triage, f"run_dir={run}", f"input={source}", f"output={output}") == 0
    header, *rows = csv.reader(output.read_text().splitlines())
    assert header == ["number", "move", "spam_probability", "is_spam"]
    cells = ["'=1+1", "'+1", "'-1+1", "'@SUM(1)", "'=1", "a =1", "a =1", "KILN-7", "12"]
    assert [row[0] for row in rows] == cells


@pytest.mark.parametrize(
    ("module", "words", "message"),
    [
        (triage, "input=ok.jsonl", "output: is needed"),
        (triage, "input=ok.jsonl output=a.xlsx", "must end in"),
        (triage, "input=ok.jsonl output=./ok.jsonl", "is the input"),
        (triage, "input=bad.jsonl output=ok.jsonl", "line 46"),
        (triage, "input=ok.jsonl output=a.csv false_reject=5", "between 0 and 0.5"),
        (triage, "input=ok.jsonl output=a.csv run_dir=.", "is not a run"),
        (triage, "input=ok.jsonl output=a.csv treshold=1", "no such setting"),
        (export, "output=.", "is not an export"),
        (export, "output=ok.jsonl", "cannot write"),
        (export, "roles=judge", "trained no judge"),
        (export, "hub.repo=a/b/c", "hub.repo: "),
        (export, "merge", "write KEY=VALUE"),
    ],
)
def test_a_mistake_is_named_and_harms_no_file(run, monkeypatch, capsys, module, words, message):
    monkeypatch.chdir(run.parent)
    content = json_lines(objects(tracker()))
    save(run.parent, content, "ok.jsonl")
    save(run.parent, content + "{", "bad.jsonl")
    assert call(module, "run_dir=moved", *words.split()) == 2
    assert message in capsys.readouterr().err
    assert (run.parent / "ok.jsonl").read_text() == content
    assert {path.name for path in run.parent.iterdir()} == {"moved", "ok.jsonl", "bad.jsonl"}


def test_an_unfinished_run_does_not_triage(run):
    shutil.rmtree(run / "rounds/000/evaluation")
    with pytest.raises(UserError, match="has not finished"):
        Triage(run)


def test_a_run_goes_on_only_with_the_same_issues(run, tmp_path, trackers, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    save(tmp_path, json_lines(objects(tracker()[1:])))
    assert call(coevolve, *TRAIN, "run_dir=moved") == 2
    assert "env.issues: the data has changed" in capsys.readouterr().err
    save(tmp_path, table(tracker()), "same.csv")
    least = "phases.evaluation.search=null", "phases.evaluation.episodes=2"
    assert call(evaluate, "run_dir=moved", "env.issues=same.csv", *least, trackers.word) == 0
