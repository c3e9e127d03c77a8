"""Near misses of a schema, put right."""

import re
from collections.abc import Mapping
from typing import Any

_NUMBER = re.compile(r"\$?(-?\d{1,15}(?:\.\d{1,15})?)")


def conform(value: Any, schema: Mapping[str, Any]) -> Any:
    """The value as `schema` spells it, where only spelling differs. The result may be invalid.

    Keys and listed words match whatever their case and separators, a number may be in quotes and
    a string out of them, and keys that the schema forbids are dropped.
    """
    if isinstance(value, dict) and "properties" in schema:
        return _conform_object(value, schema)
    if isinstance(value, list) and isinstance(schema.get("items"), Mapping):
        return [conform(item, schema["items"]) for item in value]
    kind = schema.get("type")
    if isinstance(value, str):
        words = (word for word in listed(schema) if isinstance(word, str))
        value = next((word for word in words if _bare(word) == _bare(value)), value)
        if kind in ("integer", "number") and (number := _NUMBER.fullmatch(value.strip())):
            value = float(number[1])
    if kind == "integer" and isinstance(value, float) and value.is_integer():
        return int(value)
    return str(value) if kind == "string" and type(value) in (int, float) else value


def listed(schema: Mapping[str, Any]) -> list[Any]:
    """The values that a schema allows, if it lists them."""
    return [schema["const"]] if "const" in schema else list(schema.get("enum", ()))


def _conform_object(value: Mapping[str, Any], schema: Mapping[str, Any]) -> dict[str, Any]:
    properties = schema["properties"]
    names = {_bare(name): name for name in properties}
    given = {names.get(_bare(key), key): item for key, item in value.items()}
    known = {name: conform(given[name], part) for name, part in properties.items() if name in given}
    if schema.get("additionalProperties") is False:
        return known
    return known | {key: item for key, item in given.items() if key not in known}


def _bare(word: str) -> str:
    return "".join(filter(str.isalnum, word)).casefold() or word
