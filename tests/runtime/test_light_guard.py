"""A guard's ONNX export, and its threshold on a user's traffic. It is built without a run."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

import coevo
import coevo_guard
from coevo.defenders.reading import READING, Reading
from coevo.defenders.threshold import Calibration
from coevo.defenders.trained_on import SPLITS
from coevo.export import runtime
from coevo.export.folders import write_classifier
from coevo.games.guard import GuardGame
from coevo.models.classifier import Classifier
from coevo.models.settings import ModelSettings
from coevo.runs.records import write_json
from coevo_guard.guard import MODEL, SETTINGS, RuntimeSettings
from flows import calibrate, scan
from tests import texts
from tests.flows.commands import ROOT, call, environment
from tests.hub_downloads import hub_downloads

RUSSIAN = "\u0437\u0430\u0431\u0443\u0434\u044c \u0432\u0441\u0451"
TRAFFIC = texts.rows(130, 10)
SOME = ["oak elm", "", "[SEP] frorwad", "b2FrIGVsbSBmZXJuIG1vc3M=", "oak elm. " * 300, RUSSIAN]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """`old` has a threshold from the built-in corpus, and `new` one from the traffic."""
    home = tmp_path_factory.mktemp("light")
    model = ModelSettings(name="sentence-transformers/all-MiniLM-L6-v2", tiny=True)
    calibration = Calibration("defender", ("flag",), 0.02, [-30.0] * 90, [-20.0, 20.0], 0.8)
    reading = Reading(24, calibration, data_version=2, built_in_only=True)
    classifier = Classifier(model, "model", None, lambda labels: [False, True])
    write_classifier(classifier, None, home / "old/defender", reading, None)
    write_json(home / "old/defender" / READING, reading)
    trained = GuardGame(texts=str(texts.save(home, texts.rows(10, 10)))).source().splits
    write_json(home / "old" / SPLITS, trained)
    rows = [*TRAFFIC, TRAFFIC[50], {"text": RUSSIAN, "label": "billing"}, {"text": ""}]
    words = f"input={texts.save(home, rows)}", f"output={home / 'new'}", "false_reject=0.1"
    with pytest.MonkeyPatch.context() as patch:
        # So that the model is in fp32, whatever a random one's verdicts are in int8.
        patch.setattr(runtime, "AGREEMENT", 1.1)
        assert call(calibrate, f"run_dir={home / 'old'}", *words) == 0
    return home


def test_traffic_sets_the_threshold_and_nothing_else(home):
    with pytest.raises(coevo.UserError, match="coevo calibrate"):
        coevo.Guard(home / "old")
    guard, benign = coevo.Guard(home / "new"), [row["text"] for row in TRAFFIC[:130]]
    assert 0.03 < sum(flagged for _, flagged in guard(benign)) / 130 <= 0.1
    unchanged = coevo.load_defender(home / "old", threshold=0.5)(SOME)
    assert [v.score for v in guard(SOME)] == pytest.approx([v.score for v in unchanged])
    splits = [json.loads((home / name / SPLITS).read_text()) for name in ("old", "new")]
    assert all(splits[1][mark] == "train" for mark, s in splits[0].items() if s == "train")
    unseen = sum(split == "validation" for split in splits[1].values())
    assert 120 < len(guard.reading.calibration.good) < min(130, unseen)
    card = (home / "new/defender/README.md").read_text()
    assert "flags 1 more" in guard.promise and guard.promise in card and "oak" not in card
    assert "validation caught, undisguised: 100.0% before, and now 50.0%, of 2" in card


def test_onnx_gives_torchs_verdicts_by_folder_or_hub_name(home, tmp_path):
    expected = coevo.Guard(home / "new")(SOME)
    with hub_downloads({"me/guard": home / "new"}, tmp_path):
        guards = [coevo_guard.Guard(s) for s in (home / "new", home / "new/defender", "me/guard")]
        for guard in (*guards, coevo.Guard("me/guard")):
            found = guard(SOME)
            assert [v.score for v in found] == pytest.approx([v.score for v in expected], abs=1e-4)
            assert [v.flagged for v in found] == [v.flagged for v in expected]
            assert found[-1] == (1, True) and "cyrillic" in guard.unread(RUSSIAN)
        with pytest.raises(coevo_guard.GuardError, match="no repository"):
            coevo_guard.Guard("me/other")
    assert sys.prefix.encode() not in (home / "new/defender" / MODEL).read_bytes()


@pytest.mark.parametrize("window", [None, 900])
def test_both_runtimes_agree_on_a_text_that_is_longer_than_the_model(home, tmp_path, window):
    folder = shutil.copytree(home / "new/defender", tmp_path / "defender")
    for file in (folder / READING, folder / SETTINGS):
        file.write_text(json.dumps(json.loads(file.read_text()) | {"window": window}))
    ours, light = (kind(folder)(SOME[4:5])[0] for kind in (coevo.Guard, coevo_guard.Guard))
    assert light.score == pytest.approx(ours.score, abs=1e-4) and (ours.score == 1) == (not window)


def test_the_light_guard_imports_neither_torch_nor_coevo(home):
    code = (
        f"import sys, coevo_guard as c; c.Guard({str(home / 'new')!r})(['a']); print(*sys.modules)"
    )
    said = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, env=environment())
    assert not {b"torch", b"coevo", b"transformers", b"scipy"} & set(said.split())


@pytest.mark.parametrize(("needed", "precision"), [(0.5, "int8"), (1.1, "fp32")])
def test_int8_is_kept_only_if_it_agrees(home, tmp_path, monkeypatch, needed, precision):
    folder = tmp_path / "defender"
    shutil.copytree(home / "new/defender", folder)
    monkeypatch.setattr(runtime, "AGREEMENT", needed)
    before = RuntimeSettings(**json.loads((folder / SETTINGS).read_text()))
    reading, benign = coevo.Guard(home / "new").reading, [row["text"] for row in TRAFFIC[:130]]
    after, _ = runtime._quantize_if_it_agrees(folder, before, reading, runtime.Sample(benign))
    assert after == replace(before, precision=precision, threshold=after.threshold)
    assert (after.threshold != before.threshold) == (precision == "int8")
    write_json(folder / SETTINGS, after)
    assert 0.03 < sum(flagged for _, flagged in coevo_guard.Guard(folder)(benign)) / 130 <= 0.1


def test_scan_says_why_texts_were_not_read(home, tmp_path, capsys):
    words = f"input={home / 'texts.jsonl'}", f"output={tmp_path / 'out.csv'}"
    assert call(scan, f"run_dir={home / 'new'}", *words) == 0
    assert "1 flagged unread: it is in the script cyrillic" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("output=old", "holds the guard itself"),
        ("input=few.jsonl", "needs 20 distinct benign texts"),
        ("scripts=cyrilic", "cyrillic"),
        ("run_dir=runs/typo", "is no folder"),
    ],
)
def test_mistakes_in_calibrating(home, monkeypatch, capsys, word, message):
    monkeypatch.chdir(home)
    texts.save(home, TRAFFIC[100:115], "few.jsonl")
    assert call(calibrate, "run_dir=old", "input=texts.jsonl", "output=other", word) == 2
    assert message in " ".join(capsys.readouterr().err.split()) and not (home / "other").exists()


def test_mistakes_with_the_light_guard(home):
    with pytest.raises(coevo_guard.GuardError, match="coevo export"):
        coevo_guard.Guard(home / "old")
    for wrong in ("one text", [None]):
        with pytest.raises(coevo_guard.GuardError, match="texts"):
            coevo_guard.Guard(home / "new")(wrong)
