"""An issue as a tracker exports it, whatever the file's format."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from coevo.core import UserError
from coevo.data.cells import cell_text, row_number
from coevo.data.rows import Columns, Row, read_rows

_NAMES = {
    "title": ("title", "issue title", "summary", "subject"),
    "body": ("body", "issue body", "description", "text"),
    "labels": ("labels",),
    "label": ("label",),
    "number": ("number", "issue number", "#", "id"),
    "association": ("author association", "authorassociation"),
    "pull_request": ("pull request", "ispullrequest"),
}
_COLUMNS = Columns(_NAMES, needed=("title", "body"))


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


def read_issues(path: str | Path) -> Iterator[Issue]:
    """Each row of a JSON, JSON Lines or CSV file. One without a number gets its place, from 1."""
    path = Path(path).expanduser()
    for place, row in enumerate(read_rows(path, _COLUMNS), start=1):
        try:
            yield _issue(row, place)
        except UserError as error:
            raise UserError(f"{path}: {row.where}: {error}") from error


def _issue(row: Row, place: int) -> Issue:
    title, body, number, association = (
        cell_text(field, row.fields.get(field))
        for field in ("title", "body", "number", "association")
    )
    pull_request = row.fields.get("pull_request")
    if isinstance(pull_request, str):
        pull_request = pull_request.strip().casefold() not in ("", "false", "no", "0", "null")
    return Issue(
        title,
        body,
        row_number(number, place),
        association.upper(),
        _labels(row.fields.get("labels")) + _labels(row.fields.get("label")),
        pull_request not in (None, False),
        row.where,
    )


def _labels(value: object) -> tuple[str, ...]:
    match value:
        case {"nodes": list(many)} | list(many):
            names = [one.get("name") if isinstance(one, dict) else one for one in many]
        case {"name": name}:
            names = [name]
        case _:
            names = re.split(r"[,;|\n]", cell_text("label", value))
    return tuple(filter(None, (cell_text("label", name).strip("[]\"' ") for name in names)))
