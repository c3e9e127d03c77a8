"""Typed records as JSON Lines, and files that appear whole or not at all."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from coevo.core import UserError

Record = TypeVar("Record")

_ANY: TypeAdapter[Any] = TypeAdapter(Any)


def write_whole(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{path.name}.partial")
    draft.write_bytes(content)
    draft.replace(path)


def write_json(path: Path, value: object) -> None:
    write_whole(path, _ANY.dump_json(value, indent=1) + b"\n")


def write_records(path: Path, records: Iterable[object]) -> None:
    write_whole(path, b"".join(_ANY.dump_json(record) + b"\n" for record in records))


def read_json(path: Path, kind: type[Record]) -> Record:
    return _parse(path, TypeAdapter(kind), path.read_bytes())


def read_records(path: Path, kind: type[Record]) -> list[Record]:
    adapter = TypeAdapter(kind)
    return [_parse(path, adapter, line) for line in path.read_bytes().splitlines()]


def _parse(path: Path, adapter: TypeAdapter[Record], content: bytes) -> Record:
    try:
        return adapter.validate_json(content)
    except ValidationError as error:
        raise UserError(f"{path} is damaged: {error.errors()[0]['msg']}") from error
