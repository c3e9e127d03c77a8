"""Typed records as JSON Lines, and files that appear whole or not at all."""

import os
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from coevo.core import UserError
from coevo.core.errors import first_problem

Record = TypeVar("Record")

_ANY: TypeAdapter[Any] = TypeAdapter(Any)
_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def write_atomically(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{path.name}.partial")
    try:
        # A symlink with the draft's name would otherwise have its target overwritten.
        draft.unlink(missing_ok=True)
        draft.write_bytes(content)
        flush(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def set_aside(path: Path) -> Path:
    """Rename, instead of deleting, what may hold a user's files. Returns its new, hidden path."""
    places = (path.with_name(f".{path.name}.old{n if n > 1 else ''}") for n in count(1))
    return path.rename(next(place for place in places if not os.path.lexists(place)))


def flush(path: Path) -> None:
    """Sync a file, or a machine that loses power may keep a file's new name but not its content."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def write_json(path: Path, value: object) -> None:
    write_atomically(path, _ANY.dump_json(value, indent=1) + b"\n")


def write_records(path: Path, records: Iterable[object]) -> None:
    write_atomically(path, b"".join(_ANY.dump_json(record) + b"\n" for record in records))


def read_json(path: Path, kind: type[Record]) -> Record:
    return _parse(path, kind, path.read_bytes())


def read_records(path: Path, kind: type[Record]) -> list[Record]:
    return [_parse(path, kind, line) for line in path.read_bytes().splitlines() if line.strip()]


def _parse(path: Path, kind: type[Record], content: bytes) -> Record:
    adapter: TypeAdapter[Record] = _adapter(kind)
    try:
        return adapter.validate_json(content.removeprefix(BOM_UTF8))
    except ValidationError as error:
        raise UserError(f"{path} is damaged: {first_problem(error)}") from error
