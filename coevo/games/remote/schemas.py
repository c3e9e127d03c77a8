"""From a server's action schema to moves."""

import math
from collections.abc import Iterator, Mapping
from itertools import product
from random import Random
from typing import Any

from jsonschema import Draft202012Validator

from coevo.core import UserError, object_schema
from coevo.core.json_conforming import listed

Schema = Mapping[str, Any]

MAX_LISTED = 32
_MAX_DEPTH = 24
_DEFS = ("$defs", "definitions")
# Where an action has several fields, the one that `legal_actions` lists.
_CHOSEN = ("action", "action_id", "move", "column")
_WORDS = ("yes", "no", "one", "two", "left", "right", "red", "blue")


def inlined(action: Schema) -> dict[str, Any]:
    """The schema with its `$ref`s inlined, and without titles."""
    defined = dict(_definitions(action))

    def plain(part: Any, depth: int, names: bool = False) -> Any:
        if depth > _MAX_DEPTH:
            raise UserError("env.url: the server's actions nest without end, which no move can")
        if isinstance(part, list):
            return [plain(item, depth + 1) for item in part]
        if not isinstance(part, dict):
            return part
        if not names and "$ref" in part:
            # Any other reference would have the validator fetch an address that the server chose.
            known = defined.get(str(part["$ref"]))
            if known is None:
                raise UserError("env.url: the server's action schema refers outside its own $defs")
            return plain(known | {k: v for k, v in part.items() if k != "$ref"}, depth + 1)
        unwanted = () if names else ("title", *_DEFS, "discriminator", "$dynamicRef")
        return {
            "anyOf" if key == "oneOf" and not names else key: plain(
                value, depth + 1, not names and key == "properties"
            )
            for key, value in part.items()
            if key not in unwanted
        }

    return dict(plain(action, 0))


def _definitions(part: Any, pointer: str = "#") -> Iterator[tuple[str, Any]]:
    """Each definition by its JSON pointer. A nested one is also listed as if it were at the top."""
    inner = (
        part.items()
        if isinstance(part, dict)
        else enumerate(part)
        if isinstance(part, list)
        else ()
    )
    for key, value in sorted(inner, key=lambda entry: entry[0] in _DEFS):
        yield from _definitions(value, f"{pointer}/{key}")
        if key in _DEFS and isinstance(value, dict):
            for name, definition in value.items():
                yield from ((f"{top}/{key}/{name}", definition) for top in (pointer, "#"))


def narrowed(schema: Schema, legal: object) -> dict[str, Any] | None:
    """The schema, narrowed to an observation's legal actions: whole ones, or the values of one
    field.
    """
    if not (isinstance(legal, list) and legal):
        return None
    if all(isinstance(action, dict) for action in legal):
        fields = (
            {k: {"const": v} for k, v in a.items() if k in schema["properties"]} for a in legal
        )
        return {"anyOf": [object_schema(**own) for own in fields]}
    needed = schema.get("required") or list(schema["properties"])
    names = needed if len(needed) == 1 else [name for name in _CHOSEN if name in needed]
    if not names or not all(
        map(Draft202012Validator(schema["properties"][names[0]]).is_valid, legal)
    ):
        return None
    # The other fields keep their defaults, or the moves could not be listed.
    kept = {name: schema["properties"][name] for name in schema.get("required", ())}
    return object_schema(**kept | {names[0]: {**schema["properties"][names[0]], "enum": legal}})


def move_schema(action: Schema) -> dict[str, Any]:
    """`inlined`, and without OpenEnv's own `metadata`."""
    schema = inlined(action)
    schema.pop("description", None)
    if "metadata" not in schema.get("required", ()):
        schema.get("properties", {}).pop("metadata", None)
    if not Draft202012Validator(Draft202012Validator.META_SCHEMA).is_valid(schema):
        raise UserError("env.url: the server's action schema is no JSON Schema")
    if not schema.get("properties"):
        raise UserError(
            "env.url: the server's actions have no fields, so there is no move to learn"
        )
    return schema


def every_value(schema: Schema) -> list[Any]:
    """All that a schema allows, or none if that is over `MAX_LISTED`."""
    values = listed(schema)
    match schema:
        case {"anyOf": options}:
            parts = [every_value(option) for option in options]
            values = [value for part in parts for value in part] if all(parts) else []
        case {"type": "boolean"} if not values:
            values = [True, False]
        case {"type": "null"}:
            values = [None]
        case {"type": "integer"} if not values:
            low, high = _bounds(schema, MAX_LISTED)
            values = list(range(low, min(high, low + MAX_LISTED) + 1))
        case {"properties": properties}:
            parts = [every_value(part) for part in properties.values()]
            if math.prod(map(len, parts)) <= MAX_LISTED:
                values = [dict(zip(properties, row, strict=True)) for row in product(*parts)]
    return values if len(values) <= MAX_LISTED else []


def some_value(schema: Schema, random: Random) -> Any:
    """A random value of the right type and within bounds. A `pattern` may still refuse it."""
    if values := listed(schema) or every_value(schema):
        return random.choice(values)
    match schema:
        case {"anyOf": options}:
            return some_value(random.choice(options), random)
        case {"type": "object"}:
            parts = schema.get("properties", {}).items()
            return {name: some_value(part, random) for name, part in parts}
        case {"type": "array"}:
            count = min(max(schema.get("minItems", 0), 1), schema.get("maxItems", math.inf))
            return [some_value(schema.get("items", {}), random) for _ in range(count)]
        case {"type": "integer"}:
            return random.randint(*_bounds(schema, 9))
        case {"type": "number"}:
            low = schema.get("minimum", schema.get("exclusiveMinimum"))
            high = schema.get("maximum", schema.get("exclusiveMaximum"))
            low = min(0, (high or 1) - 1) if low is None else low
            return round(random.uniform(low, low + 1 if high is None else high), 3)
    return random.choice(_WORDS).ljust(schema.get("minLength", 0), "o")[: schema.get("maxLength")]


def _bounds(schema: Schema, span: int) -> tuple[int, int]:
    """An integer schema's bounds. A missing one lies `span` from the other."""
    low = max(schema.get("minimum", -math.inf), schema.get("exclusiveMinimum", -math.inf) + 1)
    high = min(schema.get("maximum", math.inf), schema.get("exclusiveMaximum", math.inf) - 1)
    if math.isinf(low):
        low = 0 if math.isinf(high) else high - span
    return math.ceil(low), math.floor(low + span if math.isinf(high) else high)
