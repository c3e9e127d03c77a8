"""Exports in the shapes that trackers and data tools write."""

import bz2
import gzip
import io
import json
import lzma
import tarfile
import unicodedata
import zipfile
from pathlib import Path
from random import Random

import pandas
import pytest
import xlsxwriter

from coevo.core import UserError
from coevo.data.columns import Layout
from coevo.data.issues import issue_columns, read_issues
from coevo.data.texts import read_texts
from coevo_guard import text
from tests.issues.samples import save, table

CASES = Path(__file__).with_name("trackers")
CRASH = {"title": "Crash on save", "body": "The editor closes when I save a file."}
WATCHES = {"title": "Cheap watches", "body": "Order today at shop.example.com"}
BOTH = [
    {"number": 412, **CRASH, "labels": ["bug", "needs info"]},
    {"number": 415, **WATCHES, "labels": ["spam"]},
]
EXPECTED = [(i["number"], i["title"], i["body"], tuple(i["labels"])) for i in BOTH]
SHEET = [
    ["Export"],
    [],
    ["number", "title", "body", "labels"],
    *([*row[:3], ",".join(row[3])] for row in EXPECTED),
]


def read(path, **layout):
    return [
        (i.number, i.title, i.body, i.labels)
        for i in read_issues(path, issue_columns(Layout(**layout)))
    ]


def workbook(**sheets):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return content.getvalue()


def zipped(**files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, held in files.items():
            archive.writestr(name, held)
    return content.getvalue()


@pytest.mark.parametrize("path", sorted(CASES.iterdir()), ids=lambda path: path.name)
def test_an_export_gives_the_number_that_people_see_and_its_labels(path):
    prefix, most = "APP-" * ("jira" in path.name), 1 if "one_label" in path.name else 2
    assert read(path) == [
        (f"APP-{n}" if prefix else n, t, b, own[:most]) for n, t, b, own in EXPECTED
    ]


def jira(issue):
    paragraph = {"type": "paragraph", "content": [{"type": "text", "text": issue["body"]}]}
    fields = {"summary": issue["title"], "labels": issue["labels"], "status": {"description": "x"}}
    fields["description"] = {"type": "doc", "content": [paragraph]}
    return {"id": "10031", "key": str(issue["number"]), "fields": fields}


JSON, NOTE = json.dumps(BOTH).encode(), {"title": "v2", "description": "Later", "body": "x"}
FORMS = {
    "jira.json": [{"startAt": n, "issues": [jira(i)]} for n, i in enumerate(BOTH)]
    + [{"issues": []}],
    "edges.json": {"data": {"search": {"edges": [{"cursor": "x", "node": i} for i in BOTH]}}},
    "pages.json": {"pages": [{"page": n, "results": [i]} for n, i in enumerate(BOTH)]},
    "backup.json": {**NOTE, "id": 7, "milestones": [NOTE], "issues": BOTH},
    "bare-backup.json": {"labels": [{"name": "a", "description": "b"}], "export": BOTH},
    "children.json": [
        {**i, "milestone": NOTE, "comments": [NOTE], "items": [{"text": "a"}]} for i in BOTH
    ],
    "links.json": [
        {"id": "I_kwDO", "url": f"https://example.com/o/r/issues/{i['number']}"}
        | {k: i[k] for k in i if k != "number"}
        for i in BOTH
    ],
    "large.json": {"padding": "x" * 11_000_000, "issues": BOTH},
    "a.json.gz": gzip.compress(JSON),
    "a.json.bz2": bz2.compress(JSON),
    "a.csv.xz": lzma.compress(table(SHEET[3:], SHEET[2]).encode("utf-16")),
    "a [1].zip": zipped(issues=JSON),
    "a.xlsx": workbook(Notes=[["Hello"]], Issues=SHEET),
    "by-column.json": pandas.DataFrame(BOTH).to_json().encode(),
    "indexed.parquet": pandas.DataFrame(
        BOTH, pandas.RangeIndex(412, 416, 3, name="number"), ["title", "body", "labels"]
    ).to_parquet(),
    "a.parquet.gz": gzip.compress((CASES / "issues.parquet").read_bytes()),
}


@pytest.mark.parametrize("name", FORMS)
def test_records_are_found_in_wrappers_archives_and_workbooks(tmp_path, name):
    content = FORMS[name] if isinstance(FORMS[name], bytes) else json.dumps(FORMS[name])
    assert read(save(tmp_path, content, name)) == EXPECTED


@pytest.mark.parametrize(
    "names",
    [
        ("Labels", "Labels.1", "Labels.note"),
        ("labels/0/name", "labels/1/name", "labels/1/color"),
        ("fields.labels[0]", "fields.labels[1]", "labels_2"),
        ("labels.edges.0.node.name", "labels.edges.1.node.name", "labels.totalCount"),
    ],
)
def test_labels_that_a_tool_spread_over_columns(tmp_path, names):
    content = table([("t", "b", "bug", "spam", "other")], ("title", "body", *names))
    assert read(save(tmp_path, content, "a.csv"))[0][3] == ("bug", "spam")


@pytest.mark.parametrize("form", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_a_tar_archive_is_refused_as_one(tmp_path, form):
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz", format=form) as archive:
        archive.add(CASES / "gitlab.csv", "a.csv")
    with pytest.raises(UserError, match="is a tar archive"):
        read(tmp_path / "a.tar.gz")


@pytest.mark.parametrize(
    ("cell", "labels"),
    [
        ("[\"won't fix\" 'a, b'\n 'c']", ("won't fix", "a, b", "c")),
        ("array(['a', 'b'], dtype='<U1')", ("a", "b")),
        ("[np.str_('a'), np.str_('b')]", ("a", "b")),
        ("[{'name': 'a', 'default': True}\n {'description': 'name', 'name': 'b'}]", ("a", "b")),
        ('{"nodes": [{"name": "\\ud83d\\udc1b a"}]}', ("🐛 a",)),
        ('{"nodes": []}', ()),
        ("[]", ()),
        ('{bug,"needs info"}', ("bug", "needs info")),
        ("[a, b]", ("a", "b")),
    ],
)
def test_a_printed_list_of_labels(tmp_path, cell, labels):
    content = table([("t", "b", cell)], ("title", "body", "labels"))
    assert read(save(tmp_path, content, "a.csv"))[0][3] == labels


@pytest.mark.parametrize(
    ("name", "content", "message", "layout"),
    [
        (
            "a.xlsx",
            workbook(Open=SHEET[:4], All=SHEET),
            "'Open', 'All'; choose with table=",
            {"table": "All"},
        ),
        (
            "a.json",
            json.dumps({"new": BOTH[:1], "old": {"all": BOTH}}),
            "'new', 'old.all'",
            {"table": "old.all"},
        ),
        (
            "a.csv",
            table([[*row, "x"] for row in SHEET[3:]], [*SHEET[2], "body"]),
            "columns.body=3 or columns.body=5",
            {"columns": {"body": 3}},
        ),
        (
            "a.csv",
            table(SHEET[3:], ["number", "title", "Beschreibung", "labels"]),
            "columns.body=NAME",
            {"columns": {"body": "beschreibung"}},
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 8 else "",
)
def test_an_ambiguous_file_names_the_choices_and_the_setting(
    tmp_path, name, content, message, layout
):
    with pytest.raises(UserError, match=message):
        read(path := save(tmp_path, content, name))
    assert read(path, **layout) == EXPECTED


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.zip", zipped(a=JSON, b=JSON), "holds 2 files: a, b"),
        ("a.json.gz", gzip.compress(JSON)[:-20], "cannot be read"),
        ("a.parquet", b"PAR1....", "damaged Parquet"),
        ("a.json", json.dumps({"issues": [BOTH[0], 3]}), "row 2 is not a JSON object"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 12 else "",
)
def test_a_broken_file_is_refused(tmp_path, name, content, message):
    with pytest.raises(UserError, match=message):
        read(save(tmp_path, content, name))


def test_a_row_without_its_number_gets_no_other_rows(tmp_path):
    path = save(tmp_path, "id,title,body,text\n2,a,b,c\n,d,e,f\n", "a.csv")
    assert (
        [i.number for i in read_issues(path)] == [t.number for t in read_texts(path)] == [2, None]
    )


def test_the_account_names_the_columns_and_a_misnamed_one_is_refused():
    columns = issue_columns()
    list(read_issues(CASES / "jira_one_label.csv", columns))
    taken = "title from 'Summary', body from 'Description', "
    taken += "labels from 'Labels', number from 'Issue key'"
    assert columns.summary("it") == ["Read 2 rows from it", f"  columns: {taken}"]
    with pytest.raises(UserError, match="no column 'Nr'"):
        read(CASES / "gitlab.csv", columns={"number": "Nr"})


@pytest.mark.parametrize(
    "encoding",
    [
        "utf-8",
        "utf-8-sig",
        "cp1252",
        "utf-16",
        "utf-16-le",
        "utf-16-be",
        "utf-32",
        "utf-32-le",
        "utf-32-be",
    ],
)
def test_noisy_text_is_read_in_the_encoding_that_it_has(tmp_path, encoding):
    random, signs = Random(0), "aZ9 é€ß—!#$%*~{}" + "Ã©\u0301\u0336中Ж🙂" * (encoding != "cp1252")
    for _ in range(12):
        body = f"é {''.join(random.choices(signs, k=random.randint(0, 300)))}x"
        record = {"title": "t", "body": body}
        for name, content in {
            "a.json": json.dumps([record], ensure_ascii=False, indent=random.choice([None, 1])),
            "b.csv": random.choice(["", "Übersicht\n", '"#",,\n', "***\n"])
            + table([("t", body)], [*record]),
        }.items():
            (issue,) = read_issues(save(tmp_path, content.encode(encoding), name))
            assert issue.body == unicodedata.normalize("NFC", body)


def test_what_python_writes_and_json_forbids_is_read(tmp_path):
    content = '{"title": "a\nb \\udc00", "body": NaN}'
    assert read(save(tmp_path, content)) == [(1, "a\nb ?", "", ())]


def test_a_long_run_of_marks_is_sorted_only_in_short_parts(tmp_path, monkeypatch):
    sizes, normalize = [], unicodedata.normalize
    monkeypatch.setattr(
        text.unicodedata, "normalize", lambda f, t: sizes.append(len(t)) or normalize(f, t)
    )
    marks = "x" + "\u0301\u0316" * 32_000
    (issue,) = read_issues(save(tmp_path, json.dumps({"title": "t", "body": marks})))
    assert len(issue.body) == len(marks) and max(sizes) <= 64
