"""A guard's texts, from a file or a data set."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from coevo.core import UserError
from coevo.data.cells import cell_text, joined_text, row_number
from coevo.data.columns import Columns, Layout, Row
from coevo.data.packed import check_rows, check_size
from coevo.data.rows import read_rows, within_limits

_NAMES = {
    "text": ("text", "prompt", "content", "message", "body", "input", "sentence", "sms"),
    "title": ("title", "subject"),
    "label": (
        *("label", "labels", "class", "category", "target", "is injection", "type"),
        "prompt harm label",
    ),
    "number": ("number", "#", "id"),
}
# Columns that are joined to the text, since a model would be shown them too.
_MORE_TEXT = ("instruction", "question", "query", "context", "document", "user input")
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
    joined = {"text": _NAMES["text"] + _MORE_TEXT, "title": _NAMES["title"]}
    return Columns(_NAMES, needed, (), layout or Layout(), prefix, joined)


def read_texts(source: str | Path, columns: Columns | None = None) -> Iterator[Text]:
    """Each row's text, after its title if it has one. Rows without ids are numbered by place.

    `source` is a file, or a data set with an optional config, as in `NAME:CONFIG`.
    """
    path, columns = Path(source).expanduser(), columns or text_columns()
    parts = None if path.exists() else re.fullmatch(r"(.+):([\w.-]+)", str(path))
    data_set, config = (Path(parts[1]), parts[2]) if parts else (path, None)
    named = re.match(r"\w[\w.-]*/[\w.:-]+$", str(source)) and data_set.suffix.lower() not in _FILES
    if data_set.is_dir() or (named and not data_set.parent.exists()):
        rows = _data_set_rows(str(data_set), config, columns)
    else:
        rows = read_rows(path, columns)
    for row in rows:
        try:
            yield _text(row, columns.rows)
        except UserError as error:
            raise UserError(f"{path}: {row.where}: {error}") from error


def _text(row: Row, place: int) -> Text:
    fields = {"label": None, **row.fields}
    if row.fields and "text" not in fields:
        raise UserError(f"it has no text; name that column one of {', '.join(_NAMES['text'])}")
    title, text = (joined_text(name, row.fields.get(name, ())) for name in ("title", "text"))
    number = cell_text("number", fields.get("number"))
    # A file that is only scanned may have labels of any shape.
    label = cell_text(
        "label", str(given) if isinstance(given := fields["label"], dict | list) else given
    )
    own = row_number(number if "number" in fields else None, place)
    return Text(f"{title}\n{text}".strip(), label, own, row.where)


def _data_set_rows(name: str, config: str | None, wanted: Columns) -> Iterator[Row]:
    """The rows of all splits of a Hugging Face data set, given by hub name or folder."""
    import datasets

    try:
        # The size is checked first, since loading unpacks the files without a limit.
        listed = datasets.load_dataset_builder(name, config).config.data_files or {}
        files = datasets.DownloadManager().download([f for own in listed.values() for f in own])
        check_size(list(map(Path, files)))
        yield from within_limits(_split_rows(datasets.load_dataset(name, config), wanted), wanted)
    except UserError as error:
        raise UserError(f"{name} {error}") from error
    except (OSError, ValueError, RuntimeError, datasets.exceptions.DatasetsError) as error:
        lines = (str(error).strip() or type(error).__name__).splitlines()
        if lines[0].startswith("Config name is missing"):
            raise UserError(
                f"{name} has several configs; write {name}:CONFIG. {lines[1]}"
            ) from error
        cause = lines[0]
        raise UserError(f"{name} is no file, and no data set that loads: {cause}") from error


def _split_rows(splits: Mapping[str, Any], wanted: Columns) -> Iterator[Row]:
    check_rows(sum(map(len, splits.values())))
    for split, table in splits.items():
        names = table.column_names
        found = wanted.take(names, split)
        if lacking := [field for field in wanted.needed if field not in found]:
            raise UserError(f"has no {lacking[0]} column, only {', '.join(names)}")
        label = names[found["label"][0]] if "label" in found else None
        classes = dict(enumerate(getattr(table.features.get(label), "names", ())))
        used = {names[place] for places in found.values() for place in places}
        for number, cells in enumerate(table.select_columns(list(used)), start=1):
            if classes:
                # The hub marks a row without a label as -1.
                cells[label] = classes.get(cells[label])
            yield wanted.row(f"{split} row {number}", found, list(map(cells.get, names)))
