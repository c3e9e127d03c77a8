"""A tool's result as the text that the agent reads: whole, and never a `repr`."""

import dataclasses
import sqlite3
import sys
from collections import UserString
from collections.abc import AsyncIterable, Iterable, Iterator, Mapping, Sequence, Set, ValuesView
from enum import Enum
from itertools import islice
from types import ModuleType
from typing import Any

from pydantic_core import to_json, to_jsonable_python

from coevo.agents.tables import as_lists, is_missing, record
from coevo.agents.worlds import attributes
from coevo.core.naming import user_source_file
from coevo.core.redacting import describe_error
from coevo.core.text import encodable
from coevo.core.user_code import Unsupported, awaited

# An endless iterator would fill the memory before the time limit ends it.
MAX_ITEMS = 100_000
_DEEPEST = 100
_FIX = "Return text, or lists and dicts."


def text_of(result: Any) -> str:
    """A tool's result as text. An exception in a generator or a coroutine counts as the tool's."""
    result = awaited(result)
    return encodable(result) if isinstance(result, str) else to_json(_data(result, 0)).decode()


def _data(value: Any, depth: int) -> Any:
    def inner(part: Any) -> Any:
        return _data(part, depth + 1)

    def key(part: Any) -> str:
        return found if isinstance(found := inner(part), str) else to_json(found).decode()

    if depth > _DEEPEST:
        raise Unsupported(f"returns data that holds itself. {_FIX}")
    value = awaited(value)
    if isinstance(value, Enum):
        return inner(value.value)
    if isinstance(value, str | UserString):
        return encodable(str(value))
    if isinstance(value, int | float | None):
        return value
    if is_missing(value):
        return None
    if isinstance(value, bytes | bytearray | memoryview):
        return _decoded(bytes(value))
    if isinstance(value, type | ModuleType):
        raise Unsupported(f"returns a class or a module. {_FIX}")
    if isinstance(value, Mapping):
        return {key(name): inner(part) for name, part in value.items()}
    if isinstance(value, sqlite3.Row):
        return inner(record(value.keys(), value))
    if dataclasses.is_dataclass(value) and not hasattr(value, "__pydantic_serializer__"):
        return {own.name: inner(getattr(value, own.name)) for own in dataclasses.fields(value)}
    if isinstance(value, set | frozenset):
        return sorted(map(inner, value), key=to_json)
    if isinstance(value, Sequence | Set | ValuesView | Iterator | AsyncIterable):
        return list(map(inner, _items(value)))
    return _other(value, depth)


def _other(value: Any, depth: int) -> Any:
    """pydantic knows its own models, and dates, decimals, paths and the like."""
    try:
        return to_jsonable_python(value, fallback=lambda part: _unknown(part, value, depth))
    except (ValueError, TypeError) as error:
        cause = describe_error(error)
        raise Unsupported(f"returns what JSON cannot hold ({cause}). {_FIX}") from None


def _unknown(part: Any, whole: Any, depth: int) -> Any:
    return _data(_object_data(part) if part is whole else part, depth + 1)


def _object_data(value: Any) -> Any:
    """An arbitrary object as data. A library's private fields and its `str` are not used."""
    kind = type(value)
    prints = next(parent for parent in kind.__mro__ if "__str__" in vars(parent))
    if user_source_file(prints) and prints.__str__ is not prints.__repr__:
        return str(value)
    if (lists := as_lists(value)) is not NotImplemented:
        return lists
    if prints is not object and prints.__module__.partition(".")[0] in sys.stdlib_module_names:
        return str(value)
    fields, is_own = attributes(value), user_source_file(kind) is not None
    public = [name for name in fields if not name.startswith("_")]
    if is_own and isinstance(value, Iterable) and not public:
        return iter(value)
    if fields and (is_own or (len(public) == len(fields) and not callable(value))):
        return fields
    raise Unsupported(f"returns a {kind.__module__}.{kind.__qualname__}, which is no data. {_FIX}")


def _items(values: Iterable[Any] | AsyncIterable[Any]) -> list[Any]:
    async def collected(stream: AsyncIterable[Any]) -> list[Any]:
        items = []
        async for item in stream:
            items.append(item)
            if len(items) > MAX_ITEMS:
                break
        return items

    if isinstance(values, AsyncIterable):
        items: list[Any] = awaited(collected(values))
    else:
        items = list(islice(values, MAX_ITEMS + 1))
    if len(items) > MAX_ITEMS:
        raise Unsupported(f"returns over {MAX_ITEMS:,} items, more than an agent can read.")
    return items


def _decoded(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise Unsupported("returns bytes that are not UTF-8. Decode them in the tool.") from None
