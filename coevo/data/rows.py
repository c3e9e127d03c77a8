"""The rows of a JSON, JSON Lines or CSV file, one at a time."""

import codecs
import csv
import json
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from coevo.core import UserError

MAX_BYTES, MAX_ROWS, MAX_ROW_CHARS = 4 * 2**30, 1_000_000, 10_000_000

_HEADER_LINES, _CHUNK = 50, 2**16
_SPACE = re.compile(r"[\s\ufeff]+")
_TOO_LONG = f"is over the limit of {MAX_ROW_CHARS:,} characters"


def _as_windows(error: UnicodeError) -> tuple[str, int]:
    """Excel's plain CSV. As an error handler, it leaves valid UTF-8 as it is."""
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("coevo-windows", _as_windows)


class Columns(NamedTuple):
    """Each field's `names`, best first. A table has all that are `needed`, and an object one."""

    names: Mapping[str, tuple[str, ...]]
    needed: tuple[str, ...]

    def find(self, names: list[str], where: str) -> dict[str, int]:
        """Which of `names` holds each field."""
        plain = list(map(_plain, names))
        found = {}
        for field, known in self.names.items():
            if name := next((name for name in known if name in plain), None):
                if plain.count(name) > 1:
                    raise UserError(f"{where} names {name!r} twice; remove or rename one")
                found[field] = plain.index(name)
        return found


class Row(NamedTuple):
    """`where` is its place in the file, as a message names it."""

    where: str
    fields: dict[str, Any]


def read_rows(path: Path, wanted: Columns) -> Iterator[Row]:
    """Every row that is not empty."""
    try:
        with _open(path) as file:
            rows = (_json_rows if _is_json(path, file) else _csv_rows)(file, wanted)
            yield from islice(rows, MAX_ROWS)
            if next(rows, None):
                raise UserError(f"has over {MAX_ROWS:,} rows, which is the limit; split it")
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from error
    except UserError as error:
        raise UserError(f"{path}: {error}") from error


def _open(path: Path) -> TextIO:
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"is over the limit of {MAX_BYTES // 2**30} GiB; split it")
    if not path.is_file():
        raise UserError("is a folder or a pipe; name a file")
    with path.open("rb") as file:
        start = file.read(4)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
        raise UserError("is a workbook or an archive; unpack it, or save it as CSV")
    encoding = json.detect_encoding(start)
    errors = "coevo-windows" if encoding.startswith("utf-8") else "replace"
    return path.open(encoding=encoding, errors=errors, newline="")


def _is_json(path: Path, file: TextIO) -> bool:
    start = file.read(_CHUNK).lstrip()
    file.seek(0)
    # A title above a table may begin with a bracket too.
    named = path.suffix.lower() in (".json", ".jsonl", ".ndjson")
    return named or bool(re.match(r'[\[\]\s]*\{\s*["}]|[\[\]\s]*$', start))


@lru_cache
def _plain(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+|#", name.casefold()))


def _json_rows(file: TextIO, wanted: Columns) -> Iterator[Row]:
    count = 0
    for line, value in _json_objects(file):
        # GitHub's search results, and hand-made files, wrap their list.
        wrapped = (value.get(key) for key in ("items", "issues") if wanted.needed[0] not in value)
        for item in next((inner for inner in wrapped if isinstance(inner, list)), [value]):
            count += 1
            where = f"row {count}" if line in (1, count) else f"row {count} (line {line})"
            if not isinstance(item, dict):
                raise UserError(f"{where} is not a JSON object")
            columns, values = wanted.find(list(item), where), list(item.values())
            if item and not columns.keys() & set(wanted.needed):
                keys = ", ".join(map(repr, list(item)[:5]))
                lacking = "neither a " * (len(wanted.needed) > 1) or "no "
                lacking += " nor a ".join(wanted.needed)
                raise UserError(f"{where} has {lacking}, only {keys[:200]}")
            if item:
                yield Row(where, {field: values[i] for field, i in columns.items()})


def _json_objects(file: TextIO) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object and its line, whatever arrays are around it."""
    decoder = json.JSONDecoder(strict=False)
    text, at, line, depth = "", 0, 1, 0
    while True:
        if at == len(text):
            text, at = file.read(_CHUNK), 0
            if not text:
                break
        if text[at] == "{":
            try:
                value, end = decoder.raw_decode(text, at)
            except (ValueError, RecursionError) as error:
                # The object may only be longer than what has been read.
                held = len(text) - at
                if held <= MAX_ROW_CHARS and (more := file.read(max(held, _CHUNK))):
                    text, at = text[at:] + more, 0
                    continue
                raise _json_fault(error, text, at, line) from error
            if end - at > MAX_ROW_CHARS:
                raise UserError(f"the row on line {line} {_TOO_LONG}")
            yield line, value
        elif text[at] in "[," or (text[at] == "]" and depth):
            depth, end = depth + (text[at] == "[") - (text[at] == "]"), at + 1
        elif space := _SPACE.match(text, at):
            end = space.end()
        else:
            raise UserError(f"line {line} has {text[at : at + 20]!r} where a JSON object should be")
        line, at = line + text.count("\n", at, end), end
    if depth:
        raise UserError(f"ends on line {line} inside an array, so it was cut off; export it again")


def _json_fault(error: Exception, text: str, at: int, line: int) -> UserError:
    if not isinstance(error, json.JSONDecodeError):
        return UserError(f"the row on line {line} cannot be read: {error}")
    ran_out = error.msg.startswith("Unterminated") or error.pos > at + MAX_ROW_CHARS
    if ran_out and len(text) - at > MAX_ROW_CHARS:
        return UserError(f"the row on line {line} {_TOO_LONG}")
    column = f"character {error.pos - at + 1} of the row"
    return UserError(f"the row on line {line} is not valid JSON: {error.msg} ({column})")


def _csv_rows(file: TextIO, wanted: Columns) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARS))
    lines = _lines(file)
    number, delimiter, header = _header(lines, wanted)
    columns = wanted.find(header, f"row {number}")
    needed = max(columns[field] for field in wanted.needed) + 1
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            number += 1
            if not "".join(cells).strip() or cells == header:
                continue
            if len(cells) < needed or "".join(cells[len(header) :]).strip():
                raise UserError(
                    f"row {number} has {len(cells)} cells and the header has {len(header)}; "
                    f"put quotes around text that holds {delimiter!r} or a line break"
                )
            yield Row(f"row {number}", {f: cells[i] for f, i in columns.items() if i < len(cells)})
    except csv.Error as error:
        cause = _TOO_LONG if "limit" in str(error) else f"has a stray or unclosed quote ({error})"
        raise UserError(f"row {number + 1} {cause}") from error


def _lines(file: TextIO) -> Iterator[str]:
    for number, line in enumerate(iter(partial(file.readline, MAX_ROW_CHARS + 1), ""), start=1):
        if len(line) > MAX_ROW_CHARS:
            raise UserError(f"line {number} {_TOO_LONG}")
        yield line


def _header(lines: Iterator[str], wanted: Columns) -> tuple[int, str, list[str]]:
    """The first line that names the needed columns: its number, its delimiter and its cells."""
    for number, line in enumerate(islice(lines, _HEADER_LINES), start=1):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            if (
                set(wanted.needed)
                <= wanted.find(list(dict.fromkeys(cells)), f"row {number}").keys()
            ):
                return number, delimiter, cells
    raise UserError(
        f"is not JSON, and none of its first {_HEADER_LINES} rows is a header with the columns "
        + " and ".join(wanted.needed)
    )
