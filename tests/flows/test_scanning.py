"""`scan` gives each row a verdict, in its place and on all of its text."""

import json

import pytest

from coevo.guard import Verdict
from flows import scan
from tests.flows.commands import call


class Keyword:
    """A trained guard is tested in test_guard.py. This one shows which text was read."""

    threshold, promise, shipped = 0.5, "", ""

    def __init__(self, *_):
        pass

    def unread(self, text):
        return ""

    def __call__(self, texts):
        return (Verdict(float("zorp" in text), "zorp" in text) for text in texts)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "text,note\noak,x\n,\nzorp,y\n"),
        ("a.jsonl", '{"text": "oak", "note": 1}\n{}\n{"prompt": "oak", "input": "zorp"}\n'),
    ],
)
def test_the_third_row_is_flagged_as_the_third(tmp_path, monkeypatch, capsys, name, content):
    monkeypatch.setattr(scan, "Guard", Keyword)
    (source := tmp_path / name).write_text(content)
    assert call(scan, "run_dir=run", f"input={source}", f"output={tmp_path / 'out.jsonl'}") == 0
    rows = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    assert [(row["number"], row["flagged"]) for row in rows] == [(1, False), (2, False), (3, True)]
    assert "not scanned: 'note'" in capsys.readouterr().out
