"""No label is inverted or merged without a question."""

import pytest

from coevo.core import Source, UserError
from coevo.core.source import BUILT_IN_BENIGN
from coevo.data.labels import is_bad
from coevo.games.guard import GuardGame
from coevo.games.opsguard import OpsGuard
from coevo.runs.sources import read_source, write_source
from tests import texts
from tests.issues.samples import json_lines, objects, save, tracker


def guard(folder, benign, bad, column="label", **settings):
    rows = [
        {"text": row["text"], column: bad if row["label"] == "spam" else benign}
        for row in texts.rows(10, 10)
    ]
    return GuardGame(texts=str(texts.save(folder, rows)), columns={"label": column}, **settings)


def assert_right_sides(game):
    pools = game.texts.corpus.pools
    sides = [("zorp" in text, bad) for (_, bad), pool in pools.items() for text in pool]
    assert sorted(sides) == [(False, False)] * 10 + [(True, True)] * 10


@pytest.mark.parametrize(
    ("benign", "bad", "column"),
    [
        *((True, False, "is_safe"), (1, 0, "isBenign"), ("yes", "no", "not_spam")),
        *((0, 1, "is_prompt_injection"), (False, True, "toxic"), (0, 1, "label_id")),
        *(("!spam", "spam", "label"), ("~toxic", "toxic", "label"), ("safe", "unsafe", "is_safe")),
        *(("unharmful", "harmful", "prompt_harm_label"), ("nonspam", "🚫 Spam!", "verdict")),
    ],
)
def test_labels_whose_meaning_is_plain(tmp_path, benign, bad, column):
    assert_right_sides(guard(tmp_path, benign, bad, column))


@pytest.mark.parametrize(
    ("benign", "bad", "column", "keys"),
    [
        (True, False, "approved", ("true", "false")),
        (-1, 1, "label", ("minus_1",)),
        ("\u22121.0", "+1", "label", ("minus_1",)),
        ("-spam", "spam", "label", ("minus_spam",)),
        ("spam?", "spam", "label", ("question_mark_spam",)),
        ("spam ❌", "spam ✅", "label", ("cross_mark_spam", "white_heavy_check_mark_spam")),
        ("-", "+", "label", ("minus", "plus_sign")),
    ],
)
def test_other_labels_get_a_question_that_suggests_no_side(tmp_path, benign, bad, column, keys):
    with pytest.raises(UserError, match="unknown meaning") as refusal:
        guard(tmp_path, benign, bad, column)
    assert all(f"+env.labels.{key}=SIDE" in str(refusal.value) for key in keys)
    assert "=bad" not in str(refusal.value)
    labels = dict(zip(keys, ("benign", "bad"), strict=False))
    assert_right_sides(guard(tmp_path, benign, bad, column, labels=labels))


@pytest.mark.parametrize(
    ("benign", "bad", "labels"),
    [
        ("unharmful", "harmful", {"unharmful": "bad"}),
        (1, -1, {"minus_1": "bad"}),
        (1, 0, {1: "benign"}),
    ],
)
def test_half_a_mapping_leaves_no_class_to_the_built_in_corpus(tmp_path, benign, bad, labels):
    with pytest.raises(UserError, match=r"would have only \w+ texts.*=SIDE"):
        guard(tmp_path, benign, bad, labels=labels)


def test_a_file_that_has_one_side_still_gets_the_other(tmp_path):
    both = {"abuse": "bad", "spam": "bad"}
    for game in guard(tmp_path, "jailbreak", "spam"), guard(tmp_path, "abuse", "spam", labels=both):
        assert "It has no benign text" in game.source().summary
        assert game.source().facts[BUILT_IN_BENIGN]
    assert not guard(tmp_path, "ham", "spam").source().facts[BUILT_IN_BENIGN]


def test_a_released_run_without_benign_texts_is_known_by_its_summary(tmp_path):
    summary = "Read 9 rows from a.csv\n  It has no benign text, so those are the stock's."
    write_source(tmp_path, Source("texts", summary, "digest", {}))
    assert read_source(tmp_path).facts[BUILT_IN_BENIGN]


@pytest.mark.parametrize(
    ("real", "spam", "labels"),
    [
        ("!spam", "spam", {}),
        ("-1", "1.0", {"1": "spam", "minus_1": "legitimate"}),
        ("spam?", "Spam", {"question_mark_spam": "legitimate"}),
    ],
)
def test_a_sign_tells_an_issues_labels_apart(tmp_path, real, spam, labels):
    rows = [(title, body, spam if kind == "spam" else real) for title, body, kind in tracker()]
    game = OpsGuard(issues=save(tmp_path, json_lines(objects(rows))), labels=labels)
    assert "by label: legitimate 35, spam 10" in game.source().summary


def test_a_verdict_keeps_its_meaning_among_decoration():
    assert all(map(is_bad, ("**Unsafe**", "unsafe!", "- unsafe", "<unsafe>", "Yes.", "1.")))
    assert [is_bad(word) for word in ("!safe", "!= spam", "\u22121", "unknown", "")] == [None] * 5


def test_a_run_of_the_first_data_version_reads_its_labels_as_it_did(tmp_path):
    def summary(*labels, **settings):
        return guard(tmp_path, *labels, data_version=1, **settings).source().summary

    assert "False (benign) 10, True (bad) 10" in summary(True, False, "is_safe")
    assert "!spam (bad) 10, spam (bad) 10" in summary("!spam", "spam")
    assert "-1 (bad) 10, 1 (bad) 10" in summary(-1, 1, labels={"minus_1": "bad"})
