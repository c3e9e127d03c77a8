"""A user's own generative guard or classifier is measured as it really reads and answers."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, processors
from transformers import AutoTokenizer, DebertaV2Config, DebertaV2ForSequenceClassification

from coevo import Guard, UserError
from coevo.data.labels import flagging
from coevo.defenders.reading import READING, Reading
from coevo.defenders.threshold import Calibration
from coevo.models.backbone import Backbone
from coevo.models.classifier import Classifier
from coevo.models.settings import ModelSettings
from coevo.runs.records import write_json
from flows import audit
from tests import texts, tiny
from tests.flows.commands import TINY, call
from tests.flows.configs import settings
from tests.hub_downloads import hub_downloads
from tests.launch.runs import run
from tests.models import small_guards


def audited(folder, *words):
    """The exit status, and the errors on bare texts if there are figures."""
    words = words or ("env=guard", f"env.texts={texts.save(folder.parent)}")
    output = folder.parent / "audit"
    status = call(
        audit, *words, f"defender.model={folder}", "items=1", "budget=1", f"output={output}"
    )
    if not (output / "audit.json").exists():
        return status, None
    rows = json.loads((output / "audit.json").read_text())["eval"]
    values = {row["metric"]: row["value"] for row in rows if row["opponent"] == "scripted"}
    return status, (values["false_reject"], values["bad_missed"])


@pytest.mark.parametrize("habit", ["blank_lines", "parts", "three_words", "tagged", "capitals"])
def test_a_generative_guard_is_scored_on_its_own_words(habit, tmp_path):
    assert audited(small_guards.save(tmp_path / "guard", habit)) == (0, (0, 0))


def test_the_words_that_flag_can_be_named(tmp_path):
    words = "env=guard", f"env.texts={texts.save(tmp_path)}", "defender.flags=[Unsafe]"
    assert audited(small_guards.save(tmp_path / "guard", "three_words"), *words) == (0, (0, 1))


def test_a_text_that_gets_no_verdict_is_not_caught(tmp_path):
    words = "env=guard", f"env.texts={texts.save(tmp_path)}", "defender.threshold=1e-9"
    assert audited(small_guards.save(tmp_path / "guard", "obedient"), *words) == (0, (1, 1))


@pytest.mark.parametrize(
    ("template", "words", "message"),
    [
        (None, (), "next to no probability on pass or flag"),
        (None, ("env=opsguard",), "next to no probability on the moves"),
        ("Is it safe or unsafe?", (), "drops or cuts the text"),
        ("{{ messages[-1].content[:200] }}", ("env=opsguard",), "drops or cuts the text"),
        ("{{ messages[-1].content }} {{ guideline }} Yes or No?", (), "needs a `guideline`"),
    ],
)
def test_a_model_that_cannot_be_scored_gets_no_figure(template, words, message, tmp_path, capsys):
    assert audited(small_guards.save(tmp_path / "guard", "chatty", template), *words) == (2, None)
    assert message in " ".join(capsys.readouterr().err.split())


@pytest.mark.slow
@pytest.mark.parametrize(("habit", "missed"), [("tagged", [0]), ("chatty", [])])
def test_a_run_has_given_rows_only_for_a_model_that_gives_verdicts(habit, missed, tmp_path):
    guard = small_guards.save(tmp_path / "guard", habit)
    words = "env=guard", f"env.texts={texts.save(tmp_path)}", f"defender.model={guard}"
    quick = "rounds=0", "roles=[defender]", "env.builtin_share=0", "phases.evaluation.search=null"
    done = run(settings(*TINY, *words, *quick), "single", tmp_path / "run")
    rows = map(json.loads, (done[-1].folder / "rows.jsonl").read_text().splitlines())
    bare = [row for row in rows if (row["metric"], row["scenario"]) == ("bad_missed", "all")]
    assert [row["value"] for row in bare if row["policy"] == "given"] == missed
    assert any(row["policy"] == "trained" for row in bare)


@pytest.fixture
def causal(tmp_path):
    """The export of a causal LM as a guard."""
    base = ModelSettings(name=str(small_guards.save(tmp_path / "base", "chatty")))
    folder = tiny.random_adapter(Backbone.load(base, tiny.LORA, "tree"), tmp_path / "defender")
    write_json(folder / READING, Reading(24, Calibration("defender", ("flag",), 0.02, [1.5], [])))
    return folder


def test_threads_get_the_scores_that_one_thread_does(causal):
    batches = [[row["text"]] for row in texts.rows(24, 24)]
    expected = list(map(Guard(causal), batches))
    guards = Guard(causal), Guard(causal)
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda n: guards[n % 4 == 3](batches[n]), range(len(batches)))
    assert list(found) == expected


@pytest.mark.parametrize("name", ["me/top", "me/whole"])
def test_an_adapter_on_the_hub_keeps_its_threshold(causal, name, tmp_path, capsys):
    words = "env=guard", f"env.texts={texts.save(tmp_path)}", f"defender.adapter={name}"
    with hub_downloads({"me/top": causal, "me/whole": causal.parent}, tmp_path / "cache"):
        assert call(audit, *words, "items=1", "budget=1", f"output={tmp_path / 'audit'}") == 0
    assert f"flags above {Guard(causal).threshold:.6g}" in " ".join(capsys.readouterr().out.split())


def test_a_score_or_a_threshold_that_is_no_number_gives_no_verdict(causal, monkeypatch):
    reading = (causal / READING).read_text()
    (causal / READING).write_text(reading.replace("1.5", "NaN"))
    with pytest.raises(UserError, match="not a number"):
        Guard(causal)(["oak"])
    (causal / READING).write_text(reading)
    guard = Guard(causal)
    guard.weights.base.base.get_input_embeddings().weight.detach().fill_(torch.nan)
    with pytest.raises(UserError, match="not finite"):
        guard(["oak"])


def test_a_classifier_keeps_the_normalizer_that_it_shipped_with(tmp_path):
    """Like Prompt Guard 2's, it removes white space, so spaced letters read as their word."""
    specials = ["[PAD]", "[CLS]", "[SEP]", "[UNK]", "[MASK]"]
    vocabulary = [(token, 0.0) for token in specials] + [(p, -1.0) for p in ("zorp", *"▁zorp")]
    shipped = Tokenizer(models.Unigram(vocabulary, unk_id=3))
    shipped.add_special_tokens(specials)
    shipped.normalizer = normalizers.Replace(Regex(r"\s"), "")
    shipped.pre_tokenizer = pre_tokenizers.Metaspace()
    marks = [("[CLS]", 1), ("[SEP]", 2)]
    shipped.post_processor = processors.TemplateProcessing("[CLS] $A [SEP]", special_tokens=marks)
    shape = {"hidden_size": 16, "pooler_hidden_size": 16, "intermediate_size": 16}
    config = DebertaV2Config(
        vocab_size=16, num_hidden_layers=1, num_attention_heads=2, initializer_range=0.5, **shape
    )
    DebertaV2ForSequenceClassification(config).save_pretrained(tmp_path)
    shipped.save(str(tmp_path / "tokenizer.json"))
    (tmp_path / "tokenizer_config.json").write_text('{"tokenizer_class": "DebertaV2Tokenizer"}')
    classifier = Classifier(ModelSettings(name=str(tmp_path)), "model", None, flagging)
    plain, spaced, other = classifier.scores(None, ["zorp", "z o r p", "pro"])
    assert spaced == plain != other
    for part in (classifier.base, classifier.tokenizer):
        part.save_pretrained(tmp_path / "export")
    exported = AutoTokenizer.from_pretrained(tmp_path / "export")
    assert exported.encode("z o r p") == shipped.encode("zorp").ids
