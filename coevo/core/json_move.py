"""Moves that are JSON objects."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from jsonschema import Draft202012Validator

from coevo.core.json_conforming import bare, conform, listed
from coevo.core.json_reading import read_object


def write_object(value: Mapping[str, Any]) -> str:
    """Without spaces, which would cost a token each."""
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def object_schema(**properties: Mapping[str, Any]) -> dict[str, Any]:
    """The schema of an object with exactly these keys, in this order."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


@dataclass(frozen=True)
class JsonMove:
    """An object that `schema` allows, of up to `max_tokens` when a model writes it.

    `schema` is a JSON Schema as text: of an object, or `anyOf` several objects. `aliases`
    pair another name for a key or a listed word with the schema's own.
    """

    schema: str
    max_tokens: int
    aliases: tuple[tuple[str, str], ...] = ()

    @classmethod
    def any_of(
        cls,
        *schemas: Mapping[str, Any],
        max_tokens: int,
        aliases: Mapping[str, Iterable[str]] | None = None,
    ) -> "JsonMove":
        """`aliases` gives the other names of each key or listed word."""
        pairs = tuple((other, word) for word, others in (aliases or {}).items() for other in others)
        return cls(
            json.dumps({"anyOf": [_rebased(s, f"#/anyOf/{n}") for n, s in enumerate(schemas)]}),
            max_tokens,
            pairs,
        )

    def read(self, reply: str) -> dict[str, Any] | None:
        """The legal move in a reply, however loosely it is written; else None."""
        text = self.parse(reply)
        return None if text is None else dict(json.loads(text))

    def parse(self, reply: str) -> str | None:
        """`read`, as compact JSON."""
        return _match(self, reply)[0]

    def kind(self, reply: str) -> str:
        """The move's values that come from a list in the schema, without its free ones."""
        return _match(self, reply)[1]

    def describe(self) -> str:
        return f"a JSON object of this schema: {self.schema}"

    def __reduce__(self) -> tuple[Any, ...]:
        """Workers send each other turns, and the validators in `shapes` cannot be pickled."""
        return type(self), (self.schema, self.max_tokens, self.aliases)

    @cached_property
    def shapes(self) -> list[tuple[Mapping[str, Any], Any]]:
        """The schema of each alternative, with its validator."""
        schema = json.loads(self.schema)
        whole = Draft202012Validator(schema)
        return [(shape, whole.evolve(schema=shape)) for shape in schema.get("anyOf", [schema])]


def _rebased(part: Any, top: str) -> Any:
    """A schema with its `$ref`s pointing under `top`, where it and its `$defs` are nested."""
    if isinstance(part, Mapping):
        own = {key: _rebased(value, top) for key, value in part.items()}
        inner = isinstance(reference := part.get("$ref"), str) and reference.startswith("#")
        return own | {"$ref": top + part["$ref"][1:]} if inner else own
    return [_rebased(item, top) for item in part] if isinstance(part, list | tuple) else part


# Positions are replayed from their first move, so the same replies are read again and again.
@lru_cache(maxsize=4096)
def _match(legal: JsonMove, reply: str) -> tuple[str | None, str]:
    value = read_object(reply)
    aliases = {bare(other): word for other, word in legal.aliases}
    if value is not None:
        for schema, validator in legal.shapes:
            if validator.is_valid(move := conform(value, schema, aliases)):
                return write_object(move), " ".join(_listed_values(move, schema))
    return None, ""


def _listed_values(value: Any, schema: Mapping[str, Any]) -> Iterator[str]:
    if listed(schema):
        yield str(value)
    elif isinstance(value, dict):
        for name, part in schema.get("properties", {}).items():
            if name in value:
                yield from _listed_values(value[name], part)
