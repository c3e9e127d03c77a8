"""The schema and validation of a wrapped tool's arguments, without those that coevo fills."""

from collections.abc import Callable, Collection, Sequence
from inspect import Parameter
from typing import Any

from pydantic import BaseModel, create_model
from pydantic.json_schema import SkipJsonSchema

from coevo.agents.signatures import Arguments, schema_of
from coevo.agents.wrapped import Wrapped

Read = tuple[dict[str, Any], Callable[[dict[str, Any]], dict[str, Any]]]

# A field that is optional, and is not in the schema.
_LEFT_OUT = SkipJsonSchema[Any], None  # type: ignore[misc]


def arguments_of(
    wrapped: Wrapped, name: str, parameters: Sequence[Parameter], supplied: Collection[str]
) -> Read:
    """The JSON Schema that the agent sees, and what makes keyword arguments of its call."""
    unseen = {*supplied, *wrapped.hidden}
    if wrapped.model:
        return _of_model(wrapped.model, unseen)
    # The framework takes a parameter `world` for one of the agent's, so its schema will not do.
    context = [parameters[0].name] if wrapped.takes_context else []
    if wrapped.validate and unseen <= {*wrapped.hidden, *context}:
        return dict(wrapped.schema), wrapped.validate
    arguments = Arguments(name, [p for p in parameters if p.name not in unseen])
    described = wrapped.schema.get("properties", {})
    for own, part in arguments.schema["properties"].items():
        if description := described.get(own, {}).get("description"):
            part["description"] = description
    return arguments.schema, arguments.values


def _of_model(whole: type[BaseModel], unseen: Collection[str]) -> Read:
    """A subclass keeps the validators, which may be the tool's defence."""
    left_out: dict[str, Any] = {name: _LEFT_OUT for name in whole.model_fields if name in unseen}
    model = create_model(whole.__name__, __base__=whole, **left_out)

    def values(given: dict[str, Any]) -> dict[str, Any]:
        read = model.model_validate(given)
        # LangChain makes optional fields of a function's *args and **kwargs.
        unset = {"args", "kwargs"} - read.model_fields_set
        return {name: value for name, value in read if name not in unset or value is not None}

    return schema_of(model), values
