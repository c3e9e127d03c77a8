"""The rows of a user's file, one at a time: JSON, CSV, Parquet or a workbook, packed or not."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from coevo.core import UserError
from coevo.data.columns import Columns, Row
from coevo.data.decoding import decoded
from coevo.data.json_rows import json_objects, object_rows
from coevo.data.packed import (
    PARQUET,
    WORKBOOK,
    check_rows,
    parquet_records,
    unpacked,
    workbook_sheets,
)

MAX_ROW_CHARS = 10_000_000

_HEADER_LINES = 50
# On Windows, Python's `csv` can end a line with two carriage returns.
_LINE = re.compile(r"[^\r\n]*(?:\r{0,2}\n|\r)|[^\r\n]+")


def read_rows(path: Path, wanted: Columns) -> Iterator[Row]:
    """Every row, blank ones included, so that row numbers match the file."""
    try:
        yield from within_limits(_rows(path, wanted), wanted)
    except MemoryError as error:
        raise UserError(f"{path}: does not fit in this machine's memory; split it") from error
    except RecursionError as error:
        raise UserError(f"{path}: it nests too deeply to be read") from error
    except UserError as error:
        raise UserError(f"{path}: {error}") from error


def within_limits(rows: Iterable[Row], wanted: Columns) -> Iterator[Row]:
    for row in rows:
        check_rows(wanted.rows)
        cells = (c for v in row.fields.values() for c in (v if isinstance(v, list) else [v]))
        if sum(len(cell) for cell in cells if isinstance(cell, str)) > MAX_ROW_CHARS:
            raise UserError(f"{row.where} is over the limit of {MAX_ROW_CHARS:,} characters")
        yield row
    wanted.check_named()


def _rows(path: Path, wanted: Columns) -> Iterator[Row]:
    content = unpacked(path)
    if content.startswith(PARQUET):
        return object_rows(enumerate(parquet_records(content), start=1), wanted)
    if content.startswith(WORKBOOK):
        return _workbook_rows(workbook_sheets(content), wanted)
    if content.startswith((b"ustar\0", b"ustar  \0"), 257):
        raise UserError("is a tar archive; unpack it, and name a file")
    text, encoding = decoded(content, mixed=not wanted.layout.reads_as_first_version)
    wanted.form = "" if encoding == "utf-8" else encoding
    # A title above a table may begin with a bracket too.
    named = {".json", ".jsonl", ".ndjson"} & {suffix.lower() for suffix in path.suffixes[-2:]}
    if named or re.match(r'[\[\]\s]*+(\{\s*["}]|\Z)', text):
        return object_rows(json_objects(text), wanted)
    return _csv_rows(text, wanted)


def _workbook_rows(sheets: Mapping[str, Sequence[Sequence[Any]]], wanted: Columns) -> Iterator[Row]:
    headers = {
        name: found
        for name, sheet in sheets.items()
        if (found := _header(([list(map(str, row))] for row in sheet), wanted))
    }
    if not headers:
        raise UserError(_no_header(wanted))
    name = wanted.choose(list(headers))
    wanted.form, (number, _, header) = f"the sheet {name!r}", headers[name]
    return _table_rows(number, header, sheets[name][number:], wanted)


def _csv_rows(text: str, wanted: Columns) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    # Empty lines at the end of the file are no rows.
    lines, delimiters = (line[0] for line in _LINE.finditer(text.rstrip("\r\n"))), ",;\t|"
    parses = ([next(_cells([line], delimiter)) for delimiter in delimiters] for line in lines)
    if not (found := _header(parses, wanted)):
        raise UserError(f"is not JSON, and {_no_header(wanted)}")
    number, delimiter, header = found
    return _table_rows(number, header, _cells(lines, delimiters[delimiter], strict=True), wanted)


def _cells(lines: Iterable[str], delimiter: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _header(
    rows: Iterable[Sequence[list[str]]], wanted: Columns
) -> tuple[int, int, list[str]] | None:
    """The header's row number, the index of the delimiter that fits it, and its cells.

    Each of `rows` comes parsed once for every candidate delimiter.
    """
    for number, parses in enumerate(islice(rows, _HEADER_LINES), start=1):
        for index, cells in enumerate(parses):
            if wanted.has(cells) == len(wanted.needed):
                return number, index, cells
    return None


def _no_header(wanted: Columns) -> str:
    return (
        f"none of its first {_HEADER_LINES} rows is a header with the columns "
        f"{' and '.join(wanted.needed)}; {wanted.advice()}"
    )


def _table_rows(
    number: int, header: list[str], rows: Iterable[Sequence[Any]], wanted: Columns
) -> Iterator[Row]:
    found = wanted.take(header, f"row {number}")
    needed = max(found[field][0] for field in wanted.needed) + 1
    try:
        for cells in rows:
            number += 1
            # A workbook's whole numbers come as floats.
            texts = [str(c).removesuffix(".0") if isinstance(c, float) else str(c) for c in cells]
            # With one column, an empty line is a blank cell, and the header's word may be a text.
            if len(header) > 1 and (texts == header or texts in ([], [""])):
                continue
            if not "".join(texts).strip():
                texts = [""] * len(header)
            if len(texts) < needed or "".join(texts[len(header) :]).strip():
                raise UserError(
                    f"row {number} has {len(texts)} cells and the header has {len(header)}; "
                    "put quotes around text that holds the delimiter or a line break"
                )
            yield wanted.row(f"row {number}", found, texts)
    except csv.Error as error:
        raise UserError(f"row {number + 1} has a stray or unclosed quote ({error})") from error
