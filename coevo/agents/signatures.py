"""A tool's parameters: which one gets the world, and the schema of the agent's."""

import inspect
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import Field
from functools import partial
from inspect import Parameter
from types import SimpleNamespace, UnionType
from typing import Annotated, Any, Protocol, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel, ConfigDict, create_model
from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema

from coevo.agents.worlds import attributes
from coevo.core.user_code import Unsupported, source

Function = Callable[..., Any]

# An unannotated first parameter with one of these names is the world.
_WORLD_NAMES = {"world", "w", "_", "_world", "self", "env", "ctx"}
# This prefix is given to an argument whose name clashes with a pydantic model's attributes.
_PREFIX = "argument_"


class Named(Protocol):
    """A tool that a framework has wrapped."""

    @property
    def name(self) -> str: ...


def unbound(function: Function) -> Function:
    """The function inside any number of partials."""
    return unbound(function.func) if isinstance(function, partial) else function


def name_of(tool: Function | Named) -> str:
    inner = unbound(tool) if callable(tool) else tool
    names = getattr(tool, "__name__", ""), getattr(inner, "__name__", ""), getattr(tool, "name", "")
    return next((name for name in names if name and isinstance(name, str)), "")


def is_from(kind: object, name: str, *packages: str) -> bool:
    """Whether it is the class `name` of one of these packages, or a subclass. None is imported."""
    return any(
        parent.__name__ == name and parent.__module__.partition(".")[0] in packages
        for parent in getattr(kind, "__mro__", ())
    )


def parameters_of(function: Function, world: Any) -> list[Parameter]:
    """Its parameters with resolved types, without those that a partial has fixed."""
    fixed: Collection[str] = ()
    if isinstance(function, partial):
        # `update_wrapper` would give it the signature of the whole function.
        function = partial(function.func, *function.args, **function.keywords)
        fixed = function.keywords
    names = getattr(inspect.unwrap(unbound(function)), "__globals__", {})
    local = {kind.__name__: kind for kind in type(world).__mro__}

    def typed(parameter: Parameter) -> Parameter:
        if parameter.annotation is parameter.empty:
            return parameter.replace(annotation=Any)
        holder = SimpleNamespace(__annotations__={"own": parameter.annotation})
        try:
            hints = get_type_hints(holder, names, local | names, include_extras=True)
        except NameError as error:
            if parameter.name != "world":
                raise Unsupported(f"has a type that cannot be found: {error}") from None
            hints = {"own": Any}
        return parameter.replace(annotation=hints["own"])

    return [
        typed(p) for p in inspect.signature(function).parameters.values() if p.name not in fixed
    ]


def evident_world_parameter(function: Function, world: Any) -> str | None:
    """The parameter that its name, its class or its use shows to be the world, if any."""
    parameters = parameters_of(function, world)
    named = (p for p in parameters if p.name == "world" and not _is_scalar(p, world))
    typed = (p for p in parameters if any(_is_class_of(world, kind) for kind in kinds(p)))
    used = (p for p in parameters[:1] if _fits(p, world) and _uses(function, p.name, world))
    return next((parameter.name for parameter in (*named, *typed, *used)), None)


def world_parameter(function: Function, world: Any, names: Collection[str]) -> str | None:
    """The parameter that gets the world. `names` are what the suite's other functions call it."""
    parameters = parameters_of(function, world)
    if (sure := evident_world_parameter(function, world)) or not parameters:
        return sure
    first = parameters[0]
    if not _fits(first, world) or first.kind > first.POSITIONAL_OR_KEYWORD:
        return None
    if first.name in names or (first.name in _WORLD_NAMES and first.annotation is Any):
        return first.name
    if first.default is not first.empty:
        return None
    raise Unsupported(
        f"has a first parameter, {first.name}, that may be the world or the agent's argument. "
        "Name it world, or put a parameter world before it."
    )


class Arguments:
    """The schema and validation of the arguments that the agent gives a tool."""

    def __init__(self, tool: str, parameters: Sequence[Parameter]) -> None:
        for parameter in parameters:
            _check(parameter)
        self._parameters = {_PREFIX * _is_reserved(p.name) + p.name: p for p in parameters}
        fields: dict[str, Any] = {
            name: p.annotation if p.default is p.empty else (p.annotation, p.default)
            for name, p in self._parameters.items()
        }
        config = ConfigDict(extra="forbid", alias_generator=lambda own: self._parameters[own].name)
        self._model = create_model(tool, __config__=config, **fields)
        self.schema = schema_of(self._model)

    def values(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The validated arguments. A default is passed as it is, where pydantic would copy it."""
        read = self._model.model_validate(given)
        return {
            p.name: getattr(read, name)
            if name in read.model_fields_set or p.default is p.empty or _is_field(p.default)
            else p.default
            for name, p in self._parameters.items()
        }


def schema_of(model: type[BaseModel]) -> dict[str, Any]:
    schema = model.model_json_schema(schema_generator=_Untitled)
    return {key: part for key, part in schema.items() if key not in ("title", "description")}


class _Untitled(GenerateJsonSchema):
    """A title repeats the name, and costs tokens in every prompt."""

    ignored_warning_kinds = {"skipped-choice", "non-serializable-default"}  # noqa: RUF012

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def _check(parameter: Parameter) -> None:
    if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
        raise Unsupported("must name each of its arguments. A decorator needs functools.wraps.")
    default = parameter.default
    # Such as FastAPI's Depends, Typer's Option and attrs' field.
    is_marker = any(hasattr(default, name) for name in ("default", "_default", "dependency"))
    if is_marker and not (_is_field(default) or parameter.annotation is type(default)):
        raise Unsupported(
            f"has a {type(default).__name__} as the default of {parameter.name}, which only its "
            "own framework reads. Give a plain default, or pydantic's Field."
        )


def _is_field(default: Any) -> bool:
    return isinstance(default, FieldInfo | Field)


def _is_reserved(name: str) -> bool:
    return name.startswith(("_", "model_", _PREFIX)) or name == "Config" or hasattr(BaseModel, name)


def kinds(parameter: Parameter) -> Iterator[Any]:
    """The classes that its type allows."""
    waiting = [parameter.annotation]
    while waiting:
        origin = get_origin(kind := waiting.pop())
        if origin in (Annotated, Union, UnionType):
            waiting += get_args(kind)[: 1 if origin is Annotated else None]
        elif kind is not type(None):
            yield origin or getattr(kind, "__supertype__", kind)


def _is_class_of(world: Any, kind: Any) -> bool:
    """Whether it is the world's own class. Plain dict and list are not: an argument may be one."""
    if _is_typed_dict(kind):
        return isinstance(world, dict) and world.keys() == kind.__annotations__.keys()
    return kind in type(world).__mro__ and kind.__module__ not in ("builtins", "collections.abc")


def _fits(parameter: Parameter, world: Any) -> bool:
    def fits(kind: Any) -> bool:
        if kind is Any or getattr(kind, "_is_protocol", False):
            return True
        return isinstance(kind, type) and isinstance(world, dict if _is_typed_dict(kind) else kind)

    return any(map(fits, kinds(parameter)))


def _is_scalar(parameter: Parameter, world: Any) -> bool:
    """Whether it is a plain argument despite its name, as in `travel(world: str)`."""
    return set(kinds(parameter)) <= {str, int, float, bool} and not _fits(parameter, world)


def _is_typed_dict(kind: Any) -> bool:
    return hasattr(kind, "__required_keys__")


def _uses(function: Function, name: str, world: Any) -> bool:
    """Whether it reads an attribute or a key that the world has, and that no argument would."""
    own = {*dir(world), *(world if isinstance(world, Mapping) else ())}
    own -= {
        common
        for kind in (str, dict, list)
        for common in dir(kind)
        if common not in attributes(world)
    }
    text = source(unbound(function))
    read = re.findall(rf"\b{name}(?:\.\w+\(['\"]|\[['\"])(\w+)", text)
    return not own.isdisjoint([*read, *re.findall(rf"\b{name}\.(\w+)", text)])
