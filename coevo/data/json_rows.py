"""The records of a JSON or JSON Lines file, inside whatever wraps them."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from coevo.core import UserError
from coevo.data.columns import Columns, Row, plain_name

_BETWEEN = re.compile(r"[\s\ufeff,\[\]]*")
# Objects that hold a record's own fields, as Jira's `fields` and GraphQL's `node` do.
_INSIDE = ("fields", "node", "attributes", "_source", "row")
# Lists that are a file's rows, even if the object that holds them has a title itself.
_ISSUES = ("issues", "tickets", "bugs", "work items", "workitems")
_LISTS = (
    *_ISSUES,
    "items",
    "records",
    "rows",
    "data",
    "results",
    "nodes",
    "edges",
    "values",
    "value",
)

Path = tuple[str, ...]


def json_objects(text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object and its line, whatever arrays are around it.

    Streaming parsers refuse NaN, a raw line break and half a surrogate pair, which exports have.
    """
    decoder, at, line, depth = json.JSONDecoder(strict=False), 0, 1, 0
    while gap := _BETWEEN.match(text, at):
        line, depth = line + gap[0].count("\n"), depth + gap[0].count("[") - gap[0].count("]")
        if depth < 0:
            raise UserError(f"line {line} closes an array that was never opened")
        if (start := gap.end()) == len(text):
            break
        if text[start] != "{":
            found = text[start : start + 20]
            raise UserError(f"line {line} has {found!r} where a JSON object should be")
        try:
            value, at = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            cause = f"{error.msg} (character {error.pos - start + 1} of the row)"
            raise UserError(f"the row on line {line} is not valid JSON: {cause}") from error
        except (ValueError, RecursionError) as error:
            raise UserError(f"the row on line {line} cannot be read: {error}") from error
        yield line, value
        line += text.count("\n", start, at)
    if depth > 0:
        raise UserError(f"ends on line {line} inside an array, so it was cut off; export it again")


def object_rows(objects: Iterable[tuple[int, dict[str, Any]]], wanted: Columns) -> Iterator[Row]:
    count = 0
    for line, value in objects:
        for record in _records(value, wanted):
            count += 1
            where = f"row {count}" if line in (1, count) else f"row {count} (line {line})"
            if not isinstance(record, dict | None):
                raise UserError(f"{where} is not a JSON object")
            fields = _flat(record or {})
            if (names := list(fields)) and not wanted.has(names):
                lacking = ("neither a " if wanted.needed[1:] else "no ") + " nor a ".join(
                    wanted.needed
                )
                keys = ", ".join(map(repr, names[:5]))[:200]
                raise UserError(f"{where} has {lacking}, only {keys}; {wanted.advice()}")
            yield wanted.row(where, wanted.take(names, where), list(fields.values()))


def _records(value: dict[str, Any], wanted: Columns) -> list[Any]:
    """The records that an object wraps, or else the object itself as the only record."""
    if all(isinstance(part, dict) for part in value.values()) and wanted.has(list(value)):
        # By default, pandas writes each column as an object from a row's index to its cell.
        indexes, *others = value.values()
        if "".join(indexes).isdecimal() and all(o.keys() == indexes.keys() for o in others):
            return [{name: cells[index] for name, cells in value.items()} for index in indexes]
    tables: dict[Path, list[Any]] = defaultdict(list)
    for path, records in _tables(value, (), wanted):
        tables[path] += records
    if not tables:
        return [value]
    if not wanted.layout.table:
        # Labels, comments and milestones lie beside the issues in a backup.
        named = {p: r for p, r in tables.items() if any(plain_name(key) in _ISSUES for key in p)}
        tables = (
            named or {p: r for p, r in tables.items() if _has_complete_record(r, wanted)} or tables
        )
        tables = {path: records for path, records in tables.items() if records} or {(): []}
    paths = {".".join(path): records for path, records in tables.items()}
    return paths[wanted.choose(list(paths))]


def _tables(value: Any, path: Path, wanted: Columns) -> Iterator[tuple[Path, list[Any]]]:
    if isinstance(value, dict):
        is_record = wanted.has(list(_flat(value)))
        inner = [
            (deeper, records)
            for key, part in value.items()
            if isinstance(part, dict | list) and (not is_record or plain_name(key) in _LISTS)
            for deeper, records in _tables(part, (*path, key), wanted)
            if not is_record or plain_name(key) in _ISSUES or _has_complete_record(records, wanted)
        ]
        yield from inner or [(path, [value])] * bool(is_record and path)
    elif isinstance(value, list):
        found = [list(_tables(part, path, wanted)) for part in value]
        if any(own == path for tables in found for own, _ in tables):
            # The whole list is kept, so that an element which is no record is refused, not skipped.
            yield path, value
        elif not value and plain_name(path[-1]) in _LISTS:
            yield path, []
        else:
            yield from (table for tables in found for table in tables)


def _has_complete_record(records: list[Any], wanted: Columns) -> bool:
    objects = (record for record in records if isinstance(record, dict))
    return any(wanted.has(list(_flat(record))) == len(wanted.needed) for record in objects)


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    inside = (part for key in _INSIDE if isinstance(part := record.get(key), dict))
    return {name: value for part in (*inside, record) for name, value in part.items()}
