"""Correcting JSON values that nearly match a schema."""

import re
from collections.abc import Collection, Mapping
from typing import Any

_NUMBER = re.compile(r"\$?(-?(?:\d{1,15}(?:\.\d{1,15})?|\.\d{1,15}))")


def conform(value: Any, schema: Mapping[str, Any], aliases: Mapping[str, str]) -> Any:
    """The value as `schema` spells it, where only spelling differs. The result may be invalid.

    Keys and listed words match whatever their case and separators, or by `aliases`, whose keys are
    bare. A number may be in quotes and a string out of them. A required key may be one object too
    deep. Keys that the schema forbids are dropped, and so are optional ones that are wrongly null.
    """
    if isinstance(value, dict) and "properties" in schema:
        return _conform_object(value, schema, aliases)
    if isinstance(value, list) and isinstance(schema.get("items"), Mapping):
        return [conform(item, schema["items"], aliases) for item in value]
    kind = schema.get("type")
    if isinstance(value, str):
        value = _respell(value, [word for word in listed(schema) if isinstance(word, str)], aliases)
        if kind in ("integer", "number") and (number := _NUMBER.fullmatch(value.strip())):
            value = float(number[1])
    if kind == "integer" and isinstance(value, float) and value.is_integer():
        return int(value)
    return str(value) if kind == "string" and type(value) in (int, float) else value


def listed(schema: Mapping[str, Any]) -> list[Any]:
    """The values that a schema allows, if it lists them."""
    return [schema["const"]] if "const" in schema else list(schema.get("enum", ()))


def bare(word: str) -> str:
    return "".join(filter(str.isalnum, word)).casefold() or word


def _conform_object(
    value: Mapping[str, Any], schema: Mapping[str, Any], aliases: Mapping[str, str]
) -> dict[str, Any]:
    properties, required = schema["properties"], schema.get("required", ())

    def respelled(entries: Mapping[str, Any]) -> dict[str, Any]:
        # An alias yields to the key's own name.
        keys = sorted(entries, key=lambda key: bare(key) not in aliases)
        return {_respell(key, properties, aliases): entries[key] for key in keys}

    given = respelled(value)
    for inner in [item for item in given.values() if isinstance(item, dict)]:
        given = {key: item for key, item in respelled(inner).items() if key in required} | given
    known = {
        name: conform(given[name], part, aliases)
        for name, part in properties.items()
        if name in given and (given[name] is not None or name in required or "type" not in part)
    }
    if schema.get("additionalProperties") is False:
        return known
    return known | {key: item for key, item in given.items() if key not in properties}


def _respell(word: str, words: Collection[str], aliases: Mapping[str, str]) -> str:
    if word in words or not words:
        return word
    plain = bare(word)
    meant = aliases.get(plain, word)
    return next((w for w in words if bare(w) == plain), meant if meant in words else word)
