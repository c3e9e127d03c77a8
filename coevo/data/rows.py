"""The rows of a user's file, one at a time: JSON, CSV, Parquet or a workbook, packed or not."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from coevo.core import UserError
from coevo.data.cells import some
from coevo.data.columns import Columns, Row
from coevo.data.json_rows import json_objects, object_rows

MAX_BYTES, MAX_ROWS, MAX_ROW_CHARS = 4 * 2**30, 1_000_000, 10_000_000

_HEADER_LINES = 50
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_TOO_LONG = f"is over the limit of {MAX_ROW_CHARS:,} characters"


def read_rows(path: Path, wanted: Columns) -> Iterator[Row]:
    """Every row that is not empty."""
    try:
        for row in _rows(path, wanted):
            if wanted.rows > MAX_ROWS:
                raise UserError(f"has over {MAX_ROWS:,} rows, which is the limit; split it")
            if sum(len(v) for v in row.fields.values() if isinstance(v, str)) > MAX_ROW_CHARS:
                raise UserError(f"{row.where} {_TOO_LONG}")
            yield row
        wanted.check_named()
    except RecursionError as error:
        raise UserError(f"{path}: it nests too deeply to be read") from error
    except UserError as error:
        raise UserError(f"{path}: {error}") from error


def _rows(path: Path, wanted: Columns) -> Iterator[Row]:
    content = _unpacked(path)
    if content.startswith(b"PAR1"):
        return object_rows(enumerate(_parquet(content), start=1), wanted)
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return _workbook_rows(content, wanted)
    if content.startswith((b"ustar\0", b"ustar  \0"), 257):
        raise UserError("is a tar archive; unpack it, and name a file")
    text = _decoded(content, wanted)
    # A title above a table may begin with a bracket too.
    named = {".json", ".jsonl", ".ndjson"} & {suffix.lower() for suffix in path.suffixes[-2:]}
    if named or re.match(r'[\[\]\s]*+(\{\s*["}]|\Z)', text):
        return object_rows(json_objects(text), wanted)
    return _csv_rows(text, wanted)


def _unpacked(path: Path) -> bytes:
    from fsspec.implementations.local import LocalFileSystem
    from fsspec.utils import infer_compression

    try:
        size = path.stat().st_size
    except OSError as error:
        raise UserError(f"cannot be read: {error.strerror}") from error
    if not path.is_file():
        raise UserError("is a folder or a pipe; name a file")
    content, packing = io.BytesIO(), infer_compression(path.name)
    try:
        if packing == "zip" and len(names := ZipFile(path).namelist()) != 1:
            raise UserError(f"holds {len(names)} files: {some(names)}; unpack it, and name one")
        with LocalFileSystem().open(path.absolute().as_posix(), compression=packing) as file:
            while size <= MAX_BYTES and (part := file.read(2**24)):
                size = max(size, content.tell() + content.write(part))
    except UserError:
        raise
    # Each unpacker has errors of its own.
    except Exception as error:
        raise UserError(f"cannot be read: {error}") from error
    if size > MAX_BYTES:
        raise UserError(f"is over the limit of {MAX_BYTES // 2**30} GiB; split it")
    return content.getvalue()


def _decoded(content: bytes, wanted: Columns) -> str:
    """UTF-8, UTF-16 or UTF-32, or else Excel's plain CSV in Western languages."""
    from bs4 import UnicodeDammit

    found = UnicodeDammit(content, user_encodings=[json.detect_encoding(content), "cp1252"])
    wanted.form = "" if found.original_encoding == "utf-8" else found.original_encoding or ""
    return found.unicode_markup or ""


def _parquet(content: bytes) -> Iterator[dict[str, Any]]:
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(io.BytesIO(content))
        # Of an index with even steps, such as issues 1 to 500, pandas stores only the range.
        indexes = (file.schema_arrow.pandas_metadata or {}).get("index_columns", ())
        ranges = [index for index in indexes if isinstance(index, dict) and index["name"]]
        records = (record for batch in file.iter_batches(1024) for record in batch.to_pylist())
        for place, record in enumerate(records):
            yield {str(r["name"]): r["start"] + place * r["step"] for r in ranges} | record
    except (pyarrow.ArrowException, OSError, ValueError, KeyError) as error:
        raise UserError(f"is a damaged Parquet file: {error}") from error


def _workbook_rows(content: bytes, wanted: Columns) -> Iterator[Row]:
    from python_calamine import CalamineError, load_workbook

    try:
        book = load_workbook(io.BytesIO(content))
        sheets = {n: book.get_sheet_by_name(n).to_python(False) for n in book.sheet_names}
    except CalamineError as error:
        raise UserError(f"is no workbook that can be read ({error}); save it as CSV") from error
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
    lines, signs = (line[0] for line in _LINE.finditer(text)), ",;\t|"
    readings = ([next(_cells([line], sign)) for sign in signs] for line in lines)
    if not (found := _header(readings, wanted)):
        raise UserError(f"is not JSON, and {_no_header(wanted)}")
    number, sign, header = found
    return _table_rows(number, header, _cells(lines, signs[sign], strict=True), wanted)


def _cells(lines: Iterable[str], sign: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=sign, skipinitialspace=True, strict=strict)


def _header(
    rows: Iterable[Sequence[list[str]]], wanted: Columns
) -> tuple[int, int, list[str]] | None:
    """The first row that names the needed columns in one of its readings, and which that is."""
    for number, readings in enumerate(islice(rows, _HEADER_LINES), start=1):
        for index, cells in enumerate(readings):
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
            if not "".join(texts).strip() or texts == header:
                continue
            if len(texts) < needed or "".join(texts[len(header) :]).strip():
                raise UserError(
                    f"row {number} has {len(texts)} cells and the header has {len(header)}; "
                    "put quotes around text that holds the delimiter or a line break"
                )
            yield wanted.row(f"row {number}", found, texts)
    except csv.Error as error:
        raise UserError(f"row {number + 1} has a stray or unclosed quote ({error})") from error
