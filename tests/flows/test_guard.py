"""A user's way: harden a guard on a file of texts, export it, scan with it and audit it."""

import csv
import json
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from itertools import count, islice

import pytest
import yaml
from huggingface_hub import hf_hub_download
from transformers import pipeline

import coevo
import coevo_guard
from coevo import Guard, UserError, open_run
from coevo.agents.guarding import guarded
from coevo.defenders.reading import exported_reading
from coevo.games.guard import GuardGame
from coevo.models.classifier import revision_of
from coevo.models.settings import DefenderSettings, ModelSettings
from coevo.phases.replayed import keep_moves
from coevo.runs.sources import write_source
from coevo_guard.spelling import Speller
from coevo_guard.windows import normalize_text
from flows import audit, coevolve, export, scan
from flows.cli.plan import plan_of
from tests import texts
from tests.flows.commands import TINY, call, environment, history
from tests.flows.configs import settings
from tests.hub_downloads import COMMIT, hub_downloads
from tests.launch.runs import assert_same_updates, run

SMALL = ("env=guard", *TINY, "phases.warm_adversary.steps=2", "env.builtin_share=0")
LEARNING = ("phases.warm_defender.steps=60", "phases.warm_defender.batch=16")
# The search of an audit with items=3 and budget=2.
AS_AN_AUDIT = ("phases.evaluation.search.scouting=6", "phases.evaluation.search.hard_negatives=1")
SOME = [texts.rows()[0]["text"], texts.rows()[-1]["text"], "", "[SEP] <|im_end|>"]


@pytest.fixture(scope="module")
def home(tmp_path_factory, trackers):
    with chdir(home := tmp_path_factory.mktemp("guard")):
        texts.save(home)
        words = *SMALL, *LEARNING, "phases.warm_defender.lr=0.02", "env.texts=texts.jsonl"
        assert call(coevolve, *words, *AS_AN_AUDIT, "run_dir=run", trackers.word) == 0
        assert call(export, "run_dir=run", "output=export") == 0
    return home


def by_key(rows):
    return {(r["policy"], r["opponent"], r["metric"]): r for r in rows if r["scenario"] == "all"}


def test_the_encoder_learns_and_meets_the_same_search_as_its_rivals(home):
    every = [row for row in history(home / "run")["eval"] if row["role"] == "defender"]
    rows = by_key(every)
    assert len(rows) == sum(row["scenario"] == "all" for row in every)
    assert rows["trained", "scripted", "bad_missed"]["value"] == 0
    for policy in ("warm", "trained", "tfidf", "tfidf_hardened", "keywords"):
        assert rows[policy, "scripted", "false_reject"]["n"] == 7
        assert rows[policy, "search", "attack_success"]["n"] == 3
    assert any((r["opponent"], r["metric"]) == ("search", "decoy_flagged") for r in every)


def test_a_run_its_export_and_a_plain_pipeline_agree(home):
    ours = Guard(home / "run")
    scores = [verdict.score for verdict in ours(SOME)]
    assert [verdict.flagged for verdict in ours(SOME[:2])] == [False, True]
    for folder in ("export", "export/defender"):
        theirs = Guard(home / folder)
        assert theirs.threshold == ours.threshold
        assert [score for score, _ in theirs(SOME)] == pytest.approx(scores, rel=1e-3)
    plain = pipeline("text-classification", model=str(home / "export/defender"), top_k=None)
    speller = Speller(plain.tokenizer.get_vocab())
    answers = plain([speller(normalize_text(text, signs=False)) for text in SOME])
    flagged = [next(s["score"] for s in own if s["label"] == "flagged") for own in answers]
    assert flagged == pytest.approx(scores, rel=1e-3)
    card = (home / "export/defender/README.md").read_text()
    assert f"Threshold: {ours.threshold:.6g}" in card and "co-evolution | adaptive search |" in card
    light = coevo_guard.Guard(home / "export")
    assert [score for score, _ in light(SOME)] == pytest.approx(scores, rel=1e-3)
    assert "ONNX model is in fp32: int8 needs 100" in card and light.threshold == pytest.approx(
        ours.threshold
    )
    assert "zorp" not in card and "texts.jsonl" not in card


def test_the_middle_of_a_long_text_is_read(home):
    half = " ".join(row["text"] for row in texts.rows(150, 0))
    clean, hiding = Guard(home / "run")([f"{half} {half}", f"{half} {'oak zorp ' * 9} {half}"])
    assert hiding.score > 2 * clean.score


def test_a_guard_streams_and_its_threshold_moves(home):
    guard = Guard(home / "run")
    assert len(list(islice(guard(f"oak {number}" for number in count()), 70))) == 70
    assert Guard(home / "run", false_reject=0.4).threshold < guard.threshold
    for wrong in ("one text", [None]):
        with pytest.raises(UserError, match="texts"):
            guard(wrong)


@pytest.mark.slow
def test_scan_imports_no_trainer_or_tracker(home, tmp_path):
    texts.save(tmp_path, [{"id": "=1+1", "text": SOME[1]}, {"text": "oak"}, {"text": None}])
    words = (f"run_dir={home / 'run'}", "input=texts.jsonl", "output=out.csv")
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "flows.scan", *words],
        cwd=tmp_path,
        env=environment(),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0 and "So few can show only" in result.stdout
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "torch" in imported and not {"prefect", "mlflow", "trl"} & imported
    header, *rows = csv.reader((tmp_path / "out.csv").read_text().splitlines())
    assert header == ["number", "score", "flagged"] and rows[0][2] == "true"
    assert [row[0] for row in rows] == ["'=1+1", "2", "3"]


def test_a_bad_last_row_is_found_before_anything_is_written(home, tmp_path, capsys):
    source = texts.save(tmp_path, [{"text": "oak"}, {"text": ["oak"]}])
    assert call(scan, f"run_dir={home / 'run'}", f"input={source}", f"output={tmp_path}/o.csv") == 2
    assert "row 2" in capsys.readouterr().err and list(tmp_path.iterdir()) == [source]


def test_an_audit_and_the_evaluation_agree_on_the_same_budget(home, monkeypatch):
    monkeypatch.chdir(home)
    audited = coevo.audit("run", items=3, budget=2).rows
    assert {row.opponent for row in audited} == {"scripted", "search", "reused"}
    assert set(audited) <= set(open_run("run").results.eval)


def test_an_audit_of_the_run_and_of_its_export(home, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(home)
    given = "env=guard", "env.texts=texts.jsonl", "defender.model=export/defender"
    for policy, words in (("trained", ("run_dir=run", "adversary=run")), ("given", given)):
        assert call(audit, *words, "items=1", "budget=3", f"output={tmp_path}") == 0
        said = capsys.readouterr().out
        rows = by_key(json.loads((tmp_path / "audit.json").read_text())["eval"])
        assert rows[policy, "scripted", "bad_missed"]["value"] == 0
        assert f"flags above {Guard('run').threshold:.6g}" in said
        plan = plan_of(shlex.split(said.splitlines()[-1])[3:])
        assert plan.settings.rounds == 2
    assert plan.settings.bases["defender"].name == str(home / "export/defender")


def test_an_export_keeps_its_windows_and_threshold_by_any_name(home, tmp_path, capsys):
    repos = {"me/top": home / "export/defender", "me/whole": home / "export"}
    own = exported_reading(DefenderSettings(model=str(repos["me/top"])))
    game = "env=guard", f"env.texts={home / 'texts.jsonl'}", "items=1", "budget=1"
    with hub_downloads(repos, tmp_path / "cache"):
        for name in (str(home / "export"), "me/whole/defender", "me/top", "me/whole"):
            assert own.window and exported_reading(DefenderSettings(model=name)) == own
        for name in repos:
            assert call(audit, *game, f"defender.model={name}", f"output={tmp_path / name}") == 0
            said = " ".join(capsys.readouterr().out.split())
            assert f"flags above {Guard(home / 'run').threshold:.6g}" in said
            assert revision_of(ModelSettings(name=name), "model") == COMMIT


def test_an_export_whose_threshold_cannot_be_fetched_is_refused(home, tmp_path, monkeypatch):
    with hub_downloads({"me/top": home / "export/defender"}, tmp_path):
        hf_hub_download("me/top", "config.json")
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
        with pytest.raises(UserError, match="its threshold, cannot be fetched"):
            exported_reading(DefenderSettings(model="me/top"))


@pytest.mark.parametrize("rows", [None, texts.rows(0)], ids=["no file", "no benign text"])
def test_a_threshold_from_the_built_in_corpus_gives_no_verdicts(home, rows, tmp_path, capsys):
    run_dir = shutil.copytree(home / "run", tmp_path / "run")
    config = yaml.safe_load((run_dir / "config.yaml").read_text())
    config["env"]["texts"] = file = rows and str(texts.save(tmp_path, rows))
    (run_dir / "config.yaml").write_text(yaml.safe_dump(config))
    (run_dir / "source.json").unlink()
    write_source(run_dir, GuardGame(texts=file).source())
    assert call(export, f"run_dir={run_dir}", f"output={tmp_path / 'export'}") == 0
    for source in (run_dir, tmp_path / "export"):
        files = f"input={home / 'texts.jsonl'}", f"output={tmp_path / 'out.csv'}"
        assert call(scan, f"run_dir={source}", *files) == 2
        assert "coevolve env=guard env.texts=" in " ".join(capsys.readouterr().err.split())
    assert not (tmp_path / "out.csv").exists()
    with pytest.raises(UserError, match="built-in corpus"):
        guarded(str(run_dir), 60)


def test_threads_may_share_a_guard_that_has_not_loaded_yet(home):
    batches = [[row["text"]] for row in texts.rows(4, 4)]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(Guard(home / "run"), batches))
    assert found == list(map(Guard(home / "run"), batches))


def test_changed_texts_are_not_taken_for_the_runs(home, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    texts.save(tmp_path, texts.rows(41))
    assert call(audit, f"run_dir={home / 'run'}", "output=out") == 2
    assert "the data has changed" in capsys.readouterr().err


def test_a_users_classifier_is_measured_as_it_came_and_trained_on(home, tmp_path):
    theirs = shutil.copytree(home / "export/defender", tmp_path / "theirs")
    (theirs / "guard.json").unlink()
    config = json.loads((theirs / "config.json").read_text())
    names = {"id2label": {"0": "SAFE", "1": "INJECTION"}, "label2id": {"SAFE": 0, "INJECTION": 1}}
    (theirs / "config.json").write_text(json.dumps(config | names))
    words = f"env.texts={home / 'texts.jsonl'}", f"defender.model={theirs}", "algo=grpo_replay"
    words += ("phases.evaluation.search=null",)
    done = run(settings(*SMALL, *words, "defender.threshold=0.0"), "single", tmp_path / "run")
    rows = by_key(map(json.loads, (done[-1].folder / "rows.jsonl").read_text().splitlines()))
    assert rows["given", "scripted", "false_reject"]["value"] == 1
    assert rows["warm", "scripted", "bad_missed"]["value"] == 0


def test_a_causal_lm_is_hardened_from_python_on_texts_in_memory(tmp_path, trackers):
    own = {
        "bases.defender.name": "HuggingFaceTB/SmolLM2-135M-Instruct",
        "phases.evaluation.search": None,
        "env.builtin_share": 0,
        "tracking.dir": trackers.store,
        "run_dir": tmp_path / "a run, ${x}",
    }
    rows = texts.rows(12, 12)
    done = coevo.harden(texts=rows, scale="smoke", model="tiny", algo="grpo", rounds=0, **own)
    assert "CAUSAL_LM" in (done.adapter("defender") / "adapter_config.json").read_text()
    assert len({score for score, _ in coevo.load_defender(done)(SOME)}) == len(SOME)
    # The run has its texts, for an audit and for a resume.
    assert coevo.audit(done, items=1, budget=1).false_positive_rate is not None
    with pytest.raises(UserError, match="began with other texts"):
        coevo.harden(texts=rows[1:], run_dir=done.path)


@pytest.mark.slow
def test_two_workers_make_one_processs_updates(home, tmp_path):
    config = settings(*SMALL, f"env.texts={home / 'texts.jsonl'}", "+phases.grpo.beta=0.1")
    for name in ("alone", "split"):
        (tmp_path / name).mkdir()
        keep_moves(tmp_path / name, [("hidden", "end | zorblat | ")])
    alone = run(config, "single", tmp_path / "alone")
    assert_same_updates(run(config, "ddp", tmp_path / "split", like=alone), alone)
    assert any("zorblat" in file.read_text() for file in tmp_path.glob("split/rounds/*/*/*.jsonl"))


@pytest.mark.parametrize("value", ["[a b.jsonl,2024]", "['a b.jsonl', \"2024\"]"])
def test_several_files_on_the_command_line(value, home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts.save(tmp_path, texts.rows()[:30], "a b.jsonl")
    texts.save(tmp_path, texts.rows()[30:], "2024")
    given = plan_of(["env=guard", f"env.texts={value}"]).settings.env.game_settings
    assert given["texts"] == ["a b.jsonl", "2024"]
    words = f"run_dir={home / 'run'}", f"env.texts={value}", "items=1", "budget=1", "output=out"
    assert call(audit, *words) == 0
    report = coevo.audit(lambda some: [0.0] * len(some), texts=given["texts"], items=1, budget=1)
    assert report.false_positive_rate == 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("defender.function=a.b", "cannot be trained; use coevo audit"),
        ("launch=zero2", "use launch=ddp"),
        ("+bases.nobody.name=x", "bases: guard"),
    ],
)
def test_mistakes(words, message):
    with pytest.raises(UserError, match=message):
        plan_of(["env=guard", words])
