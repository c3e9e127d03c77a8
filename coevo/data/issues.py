"""An issue as a tracker exports it, whatever the file's format."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from coevo.core import UserError
from coevo.data.cells import cell_text, joined_text, row_number
from coevo.data.columns import Columns, Layout, Row
from coevo.data.rows import read_rows

_NAMES = {
    "title": ("title", "issue title", "summary", "subject", "system title"),
    "body": (
        "body",
        "issue body",
        "description",
        "text",
        "bodytext",
        "body text",
        "system description",
    ),
    "labels": ("labels",),
    "label": ("label",),
    # The numbers that people see in the tracker. They win over `id`, which is the database's.
    "number": (
        *("number", "issue number", "issue key", "iid", "key", "identifier", "idreadable"),
        *("issue no", "issue #", "#"),
    ),
    "url": ("html url", "web url", "url"),
    "id": ("issue id", "work item id", "bug id", "ticket id", "id"),
    "association": ("author association", "authorassociation"),
    "pull_request": ("pull request", "ispullrequest"),
}
# GitHub's `bodyText` is its `body` again, without the Markdown.
_JOINED = {
    "title": _NAMES["title"],
    "body": tuple(name for name in _NAMES["body"] if name not in ("bodytext", "body text")),
}
_IN_URL = re.compile(r"/(?:issues|pull|work_items)/(\d+)/?$")
# Matches a quoted string in a printed list or dict, and the colon that marks it as a key.
_QUOTED = re.compile(r"""("(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?)(\s*+:)?""", re.S)
_PRINTED = re.compile(r"""(array\()?[\[({\s]++(np\.str_\()?['"]""")


@dataclass(frozen=True)
class Issue:
    """`association` is GitHub's word for the author's part in the project, if it is known."""

    title: str
    body: str = ""
    number: int | str | None = None
    association: str = ""
    labels: tuple[str, ...] = ()
    pull_request: bool = False
    where: str = ""


def issue_columns(layout: Layout | None = None, prefix: str = "") -> Columns:
    needed, repeated = ("title", "body"), ("labels", "label")
    return Columns(
        _NAMES, needed, repeated, layout or Layout(), prefix, _JOINED, idle={"url", "id"}
    )


def read_issues(path: str | Path, columns: Columns | None = None) -> Iterator[Issue]:
    """Each row of a file. Where it has no numbers, each gets its place, from 1."""
    path = Path(path).expanduser()
    columns = columns or issue_columns()
    for row in read_rows(path, columns):
        try:
            yield _issue(row, row_number(_number(row, columns), columns.rows))
        except UserError as error:
            raise UserError(f"{path}: {row.where}: {error}") from error


def _number(row: Row, columns: Columns) -> str | None:
    fields = row.fields
    linked = _IN_URL.search(str(fields.get("url")))
    source = "number" if "number" in fields else "url" if linked else "id"
    columns.idle -= {source}
    if linked and source == "url":
        return linked[1]
    return cell_text("number", fields[source]) if source in fields else None


def _issue(row: Row, number: int | str | None) -> Issue:
    title, body = (joined_text(field, row.fields.get(field, ())) for field in ("title", "body"))
    association = cell_text("association", row.fields.get("association"))
    pull_request = row.fields.get("pull_request")
    if isinstance(pull_request, str):
        pull_request = pull_request.strip().casefold() not in ("", "false", "no", "0", "null")
    return Issue(
        title,
        body,
        number,
        association.upper(),
        tuple(_labels([*row.fields.get("labels", ()), *row.fields.get("label", ())])),
        pull_request not in (None, False),
        row.where,
    )


def _labels(cells: list[object]) -> Iterator[str]:
    for cell in cells:
        names = (
            _names(cell)
            if isinstance(cell, dict | list)
            else _names_in_text(cell_text("label", cell))
        )
        yield from filter(None, (cell_text("label", name).strip("[]\"' ") for name in names))


def _names(value: object) -> Iterator[object]:
    match value:
        case {"nodes": inner} | {"edges": inner} | {"node": inner}:
            yield from _names(inner)
        case {"name": name} | {"title": name}:
            yield name
        case list(many):
            yield from (name for one in many for name in _names(one))
        case _ if not isinstance(value, dict):
            yield value


def _names_in_text(text: str) -> list[str]:
    """Names between commas, or a list as Python, NumPy or JSON prints it. NumPy's has no commas."""
    if _PRINTED.match(text):
        found = _QUOTED.findall(re.sub(r"dtype='[^']*'\)$", "", text))
        keys = [quoted[1:-1] if colon else None for quoted, colon in found]
        if any(keys):
            wanted = "name" if "name" in keys else "title"
            pairs = zip(keys, found[1:], strict=False)
            return [
                _unquoted(quoted) for key, (quoted, colon) in pairs if key == wanted and not colon
            ]
        if not text.startswith("{"):
            return [_unquoted(quoted) for quoted, _ in found]
    return re.split(r"[,;|\n]", text.strip("{}"))


def _unquoted(quoted: str) -> str:
    for read in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError):
            return str(read(quoted))
    return quoted
