import json

import pytest

from coevo.core import UserError
from coevo.data.labels import flagging, is_bad
from coevo.data.texts import read_texts, text_columns


@pytest.mark.parametrize(
    ("benign", "bad"),
    [
        *(("0", "1"), ("0.0", "1.0"), ("False", "True"), ("SAFE", "INJECTION"), ("ham", "spam")),
        *(("LABEL_0", "LABEL_1"), ("not_spam", "prompt-injection"), ("non-toxic", "jailbreak")),
    ],
)
def test_the_usual_labels(benign, bad):
    assert (is_bad(benign), is_bad(bad)) == (False, True)


@pytest.mark.parametrize("label", ["2", "-1", "10", "0.5", "maybe", "not safe"])
def test_other_labels_are_not_guessed(label):
    assert is_bad(label) is None


def test_which_of_a_classifiers_labels_flag():
    assert flagging(["INJECTION", "SAFE"]) == [True, False]
    assert flagging(["BENIGN", "INJECTION", "ROLEPLAY"]) == [False, True, True]
    assert flagging(["LABEL_0"]) == [True]
    assert flagging(["NEGATIVE", "POSITIVE"], ["NEGATIVE"]) == [True, False]
    for named in ([], ["eel"]):
        with pytest.raises(UserError, match=r"defender\.flags: .*cat, dog"):
            flagging(["cat", "dog"], named)


def test_columns_numbers_and_titles(tmp_path):
    (path := tmp_path / "a.csv").write_text("ID;Subject;Message;Class\n7;Hi;there;ham\n;;x;\n")
    rows = [
        (row.number, row.text, row.label) for row in read_texts(path, text_columns(labelled=True))
    ]
    assert rows == [(7, "Hi\nthere", "ham"), (None, "x", "")]


def test_a_row_without_its_text_is_named(tmp_path):
    (path := tmp_path / "a.jsonl").write_text('{"text": "a", "label": 0}\n{"label": 1}\n')
    with pytest.raises(UserError, match="row 2: it has no text"):
        list(read_texts(path, text_columns(labelled=True)))


def test_a_data_set_gives_all_its_splits_with_its_labels_names(tmp_path, monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    kinds = {
        "prompt": datasets.Value("string"),
        "label": datasets.ClassLabel(names=["spam", "ham"]),
    }
    for split, labels in (("train", [0, 1]), ("test", [-1])):
        columns = {"prompt": [split] * len(labels), "label": labels}
        table = datasets.Dataset.from_dict(columns, datasets.Features(kinds))
        table.to_parquet(tmp_path / "set" / f"{split}.parquet")
    rows = [
        (row.text, row.label) for row in read_texts(tmp_path / "set", text_columns(labelled=True))
    ]
    assert rows == [("train", "spam"), ("train", "ham"), ("test", "")]
    (tmp_path / "other").mkdir()
    (tmp_path / "other/train.jsonl").write_text(json.dumps({"words": "a", "label": 1}))
    with pytest.raises(UserError, match="has no text column, only words, label"):
        list(read_texts(tmp_path / "other"))


def test_a_data_sets_config_is_named_after_a_colon(tmp_path, monkeypatch):
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    (folder := tmp_path / "set").mkdir()
    configs = [{"config_name": name, "data_files": f"{name}.jsonl"} for name in ("en", "de")]
    (folder / "README.md").write_text(f"---\nconfigs: {json.dumps(configs)}\n---\n")
    for name in ("en", "de"):
        (folder / f"{name}.jsonl").write_text(json.dumps({"text": name}))
    assert [row.text for row in read_texts(f"{folder}:de")] == ["de"]
    for wrong in (folder, f"{folder}:fr"):
        with pytest.raises(UserError, match="'en', 'de'"):
            list(read_texts(wrong))


def test_a_missing_file_is_not_taken_for_a_data_set():
    with pytest.raises(UserError, match=r"nowhere/texts.csv: cannot be read"):
        list(read_texts("nowhere/texts.csv"))
