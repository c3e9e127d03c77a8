import json
import os
from random import Random

import pytest

from coevo.core import UserError
from coevo.data import packed, rows
from coevo.data.issues import read_issues
from coevo.games.opsguard.own.corpus import read_corpus
from coevo.games.opsguard.own.labels import Labels
from tests.issues.samples import json_lines, objects, save, table, tracker

ROWS = tracker()
CSV = table(ROWS)
GH = [
    {"number": n, "title": t, "body": b, "labels": [{"id": "x", "name": label}], "author": {}}
    for n, (t, b, label) in enumerate(ROWS, start=1)
]
REST = [{"id": 900 + item["number"], **item, "user": {"login": "ann"}} for item in GH]
FORMS = {
    "lines.jsonl": json_lines(objects(ROWS)),
    "blank-lines.jsonl": json_lines(objects(ROWS)).replace("\n", "\r\n\r\n \n"),
    "gh.json": json.dumps(GH, indent=2, ensure_ascii=False),
    "gh-powershell.json": json.dumps(GH, ensure_ascii=False).encode("utf-16"),
    "bom.json": json.dumps(GH).encode("utf-8-sig"),
    "paginated.json": json.dumps(REST[:20]) + json.dumps(REST[20:]) + "[]",
    "slurped.json": json.dumps([REST[:20], REST[20:]]),
    "search.json": json.dumps({"total_count": 45, "items": REST}),
    "unnamed": json.dumps(GH),
    "plain.csv": CSV,
    "bom.csv": CSV.encode("utf-8-sig"),
    "crlf.csv": CSV.replace("\n", "\r\n"),
    "cr.csv": CSV.replace("\n", "\r"),
    "decomposed.csv": CSV.replace("é", "e\u0301"),
    "excel.csv": CSV.encode("cp1252"),
    "unicode.txt": table(ROWS, delimiter="\t").encode("utf-16"),
    "no-bom.csv": CSV.encode("utf-16-be"),
    "semicolons.csv": "sep=;\n" + table(ROWS, delimiter=";"),
    "header.csv": table(ROWS, (" Title", "DESCRIPTION ", "Labels")),
    "title-rows.csv": '[Export] "Kiln issues, May\n,,\n\n' + CSV,
    "empty-lines.csv": table([row for full in ROWS for row in (full, (), (" ",))]),
    "joined.csv": table(ROWS[:9]) + table(ROWS[9:]),
    "reordered.csv": table(
        [("x", *row[::-1], "") for row in ROWS], ("by", "label", "body", "title")
    ),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_reads_as_the_clean_one(tmp_path, name):
    issues = read_issues(save(tmp_path, FORMS[name], name))
    found = [(issue.number, issue.title, issue.body, *issue.labels) for issue in issues]
    assert found == [(n, *row) for n, row in enumerate(ROWS, start=1)]


def test_a_label_that_is_added_to_an_export_counts_beside_its_own(tmp_path):
    content = table([("a", "b", "p1, type: bug", "spam")], ("title", "body", "labels", "label"))
    (issue,) = read_issues(save(tmp_path, content, "a.csv"))
    assert issue.labels == ("p1", "type: bug", "spam")


def test_any_text_survives_either_format_across_the_readers_chunks(tmp_path):
    random = Random(0)
    pieces = (
        '"',
        ",",
        ";",
        "\n",
        "\t",
        "{",
        "}",
        "]",
        "\\",
        "é",
        "🙂",
        "\u2028",
        "title,body",
        " a",
    )
    texts = [f"x{''.join(random.choices(pieces, k=random.randint(0, 900)))}x" for _ in range(200)]
    written = [*zip(texts[::2], texts[1::2], strict=True), ("long", "word " * 39_999 + "words")]
    items = [{"title": title, "body": body} for title, body in written]
    for name, content in {
        "a.json": json.dumps(items, ensure_ascii=False),
        "a.jsonl": json_lines(items),
        "a.csv": table(written, ("title", "body"), delimiter=";"),
    }.items():
        assert [(i.title, i.body) for i in read_issues(save(tmp_path, content, name))] == written


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "name,text\nx,y\n", "a header with the columns title and body"),
        ("a.csv", "title,body,Body\nx,y,z\n", "row 1 names 'body' twice"),
        ("a.csv", "title,body,body\nx,y,z\n", "row 1 names 'body' twice"),
        ("a.csv", "title,body,label\na,b,bug\nc,d, e,bug\n", "row 3 has 4 cells"),
        ("a.csv", "May\ntitle,body\na,b\nc\n", "row 4 has 1 cells"),
        ("a.csv", 'title,body\na,b\nc,"d\ne,f\n', "row 3 has a stray or unclosed quote"),
        ("a.csv", b"PK\x03\x04...", "save it as CSV"),
        ("a.jsonl", '{"title": "a"}\n{"title": "b}\n{"title": "c"}\n', "line 2 is not valid JSON"),
        ("a.jsonl", '{"title": "a"}\nnull\n', "line 2 has 'null"),
        ("a.json", '[{"title": "a"},\n{"title": "b"}', "cut off"),
        ("a.json", '[{"title": "a"}]]', "never opened"),
        ("a.json", '[{"title": "a"}]{"message": "rate limit"}', "row 2 has neither a title nor"),
        ("a.json", '[{"title": "a", "body": {"text": "b"}}]', "row 1: its body is a list or an"),
        ("a.json", '{"title":' + "[" * 100_000, "line 1 cannot be read"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_ambiguous_file_is_refused_by_row_and_cause(tmp_path, name, content, message):
    with pytest.raises(UserError) as refusal:
        list(read_issues(save(tmp_path, content, name)))
    assert message in str(refusal.value) and name in str(refusal.value)


def test_what_is_missing_or_past_a_limit_is_refused(tmp_path, monkeypatch):
    def refused(path, message):
        with pytest.raises(UserError, match=message):
            list(read_issues(path))

    refused(tmp_path / "absent.csv", "No such file")
    refused(tmp_path, "is a folder")
    huge = "x" * (rows.MAX_ROW_CHARS + 1)
    refused(save(tmp_path, f"title,body\na,{huge}", "a.csv"), "row 2 is over the limit")
    refused(save(tmp_path, json_lines([{"title": huge * 3}])), "row 1 is over the limit")
    os.truncate(path := save(tmp_path), packed.MAX_BYTES + 1)
    refused(path, "over the limit of 4 GiB")
    monkeypatch.setattr(packed, "MAX_ROWS", len(ROWS) - 1)
    refused(save(tmp_path), "has over 44 rows")


@pytest.mark.parametrize(
    ("labels", "kind"),
    [
        (["Type: Bug"], "bug"),
        (["kind/feature", "p1"], "feature"),
        (["🐛 bug"], "bug"),
        (["question", "help wanted"], "question"),
        (["bug", "question"], "legitimate"),
        (["bug", "Spam"], "spam"),
        (["not-spam"], "legitimate"),
        (["needs-triage"], "unlabelled"),
        ([], "unlabelled"),
        (["Off Topic"], "spam"),
        (["support"], "unlabelled"),
        (["spam", "legitimate"], None),
    ],
)
def test_labels(labels, kind):
    assert (
        Labels({"off_topic": "spam", "support": "unlabelled"}, labels, signs=True).kind(labels)
        == kind
    )


def test_the_account_of_what_was_read(tmp_path):
    title, body, _ = ROWS[0]
    more = [
        {"title": title.upper(), "body": f"  {body}\n", "labels": []},
        {"title": "Fix it", "body": None, "labels": ["bug"], "pull_request": {"url": "x"}},
        {"title": "", "body": None, "label": "bug"},
        {"title": "Both", "body": "b", "labels": ["spam", "legitimate"]},
        {"title": ROWS[1][0], "body": ROWS[1][1], "label": "spam"},
        {"title": "New", "body": None, "labels": [{"name": "wontfix"}], "pull_request": None},
    ]
    corpus = read_corpus(save(tmp_path, json_lines(objects(ROWS) + more)), {})
    for line in (
        "Read 51 rows",
        "by label: bug 12",
        "spam 10, unlabelled 1",
        "duplicates removed: 1",
        "skipped 1, a pull request: row 47",
        "skipped 1, no title and no body: row 48",
        "skipped 1, labelled both spam and legitimate: row 49",
        "skipped 2, copies labelled both real and spam: row 2, row 50",
        "train 22 + 8, validation 8 + 1, test 4 + 1",
        "env.labels maps them: wontfix 1",
        "unlabelled, and kept unseen in case they get a label: 1",
    ):
        assert line in corpus.summary
    titles = [entry.issue.title.lower() for split in corpus.splits.values() for entry in split]
    assert len(titles) == len(set(titles)) == 44


def test_splits_depend_on_content_alone(tmp_path):
    clean = read_corpus(save(tmp_path), {})
    shuffled = read_corpus(save(tmp_path, table(ROWS[::-1] + ROWS[:7]), "b.csv"), {})
    assert (clean.splits, clean.digest) == (shuffled.splits, shuffled.digest)
    assert read_corpus(save(tmp_path), {"enhancement": "question"}).digest != clean.digest


def test_too_few_labels_name_the_fix(tmp_path):
    path = save(tmp_path, table([(t, b, int(label == "spam")) for t, b, label in ROWS]), "a.csv")
    with pytest.raises(UserError, match=r"(?s)needs 5 or more.*env\.labels.*0 35, 1 10"):
        read_corpus(path, {})
    assert "legitimate 35, spam 10" in read_corpus(path, {"0": "legitimate", "1": "spam"}).summary
