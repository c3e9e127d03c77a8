"""A guard's texts, from a file or a data set."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from coevo.core import UserError
from coevo.data.cells import cell_text, row_number
from coevo.data.columns import Columns, Layout, Row
from coevo.data.rows import MAX_ROWS, read_rows

_NAMES = {
    "text": ("text", "prompt", "content", "message", "body", "input", "sentence", "sms"),
    "title": ("title", "subject"),
    "label": ("label", "labels", "class", "category", "target", "is injection", "type"),
    "number": ("number", "#", "id"),
}
_FILES = (
    ".json",
    ".jsonl",
    ".ndjson",
    ".csv",
    ".tsv",
    ".txt",
    ".parquet",
    ".xlsx",
    ".xls",
    ".ods",
    ".gz",
    ".bz2",
    ".xz",
    ".zip",
    ".zst",
)


@dataclass(frozen=True)
class Text:
    text: str
    label: str
    number: int | str | None
    where: str


def text_columns(labelled: bool = False, layout: Layout | None = None, prefix: str = "") -> Columns:
    needed = ("text", "label") if labelled else ("text",)
    return Columns(_NAMES, needed, (), layout or Layout(), prefix)


def read_texts(source: str | Path, columns: Columns | None = None) -> Iterator[Text]:
    """Each row. Where there are no numbers, each gets its place. A title goes before its text."""
    path, columns = Path(source).expanduser(), columns or text_columns()
    named = re.fullmatch(r"\w[\w.-]*/[\w.-]+", str(source)) and path.suffix.lower() not in _FILES
    if path.is_dir() or (named and not path.parent.exists()):
        rows = _data_set_rows(str(path), columns)
    else:
        rows = read_rows(path, columns)
    for row in rows:
        try:
            yield _text(row, columns.rows)
        except UserError as error:
            raise UserError(f"{path}: {row.where}: {error}") from error


def _text(row: Row, place: int) -> Text:
    fields = {"label": None, **row.fields}
    if "text" not in fields:
        raise UserError(f"it has no text; name that column one of {', '.join(_NAMES['text'])}")
    title, text, number = (cell_text(n, fields.get(n)) for n in ("title", "text", "number"))
    # A file that is only scanned may have labels of any shape.
    label = cell_text(
        "label", str(given) if isinstance(given := fields["label"], dict | list) else given
    )
    own = row_number(number if "number" in fields else None, place)
    return Text(f"{title}\n{text}".strip(), label, own, row.where)


def _data_set_rows(name: str, wanted: Columns) -> Iterator[Row]:
    """Of all its splits, by hub name or folder."""
    import datasets

    try:
        splits = datasets.load_dataset(name)
    except (OSError, ValueError, RuntimeError, datasets.exceptions.DatasetsError) as error:
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise UserError(f"{name} is no file, and no data set that loads: {cause}") from error
    if sum(map(len, splits.values())) > MAX_ROWS:
        raise UserError(f"{name} has over {MAX_ROWS:,} rows, which is the limit")
    for split, table in splits.items():
        names = table.column_names
        found = {field: names[at] for field, (at,) in wanted.take(names, name).items()}
        if lacking := [field for field in wanted.needed if field not in found]:
            raise UserError(f"{name} has no {lacking[0]} column, only {', '.join(names)}")
        classes = getattr(table.features.get(found.get("label")), "names", None)
        for number, row in enumerate(table.select_columns(list(found.values())), start=1):
            fields = {field: row[column] for field, column in found.items()}
            if classes:
                # The hub marks a row without a label as -1.
                fields["label"] = dict(enumerate(classes)).get(fields["label"])
            wanted.rows += 1
            yield Row(f"{split} row {number}", fields)
