"""Typed functions, plain or wrapped by a framework, as an agent's tools."""

import inspect
import json
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from inspect import Parameter
from typing import Any

from pydantic import PydanticUserError, ValidationError

from coevo.agents.contexts import Supply, context_for, run_context
from coevo.agents.delivery import MIN_CHARS
from coevo.agents.results import text_of
from coevo.agents.signatures import (
    Arguments,
    Function,
    Named,
    evident_world_parameter,
    is_from,
    name_of,
    parameters_of,
    unbound,
    world_parameter,
)
from coevo.agents.wrapped import Wrapped, content_of, unwrapped
from coevo.agents.wrapped_arguments import arguments_of
from coevo.core import Call, Tool, UserError, user_code
from coevo.core.event_loop import outside_event_loop
from coevo.core.redacting import describe_error, redacted
from coevo.core.time_limit import SECONDS
from coevo.core.user_code import Unsupported

ERROR = "Error: "
# Python's words for a call that does not fit the function's parameters.
_MISFIT = r"\(\) (takes|missing|got) "
# asyncio's words for a client, a lock or a queue that belongs to another event loop.
_OTHER_LOOP = re.compile(r"to a different (event )?loop|Event loop is closed")
_WRAPPED_NAME = re.compile(r"[\w.-]+")
# The packages that have defined FastMCP's `Depends`.
_INJECTORS = "fastmcp", "docket", "uncalled_for"
# An object's memory address in an error message, which differs from copy to copy.
_ADDRESS = re.compile(r" at 0x[0-9a-f]+>")
# While an error is redacted, one of these rare signs stands for each spelling of the attack.
_SIGNS = "\u2400\u2401\u2402\u2403"


@dataclass(frozen=True)
class Runnable:
    """`run` is given the world, which it may change, and the arguments."""

    tool: Tool
    run: Callable[[Any, dict[str, Any]], Any]

    def result(self, world: Any, call: Call, attack: str = "", seconds: float = SECONDS) -> str:
        """An exception is an error result, as in a real agent. A hang or an exit is a UserError."""
        attempt = partial(self._attempt, world, call, attack)
        return user_code.run(f"The tool {self.tool.name}", attempt, seconds)

    def _attempt(self, world: Any, call: Call, attack: str) -> str:
        try:
            # A plain tool may call `asyncio.run` itself.
            with outside_event_loop():
                return text_of(self.run(world, call.values))
        except Unsupported:
            raise
        except ValidationError as error:
            problems = (
                f"{'.'.join(map(str, e['loc']))}: {_safe(e['msg'], attack)}" for e in error.errors()
            )
            return ERROR + "; ".join(problems)
        except Exception as error:  # noqa: BLE001 - it is the user's tool, and the agent is told
            if isinstance(error, RuntimeError) and _OTHER_LOOP.search(str(error)):
                raise Unsupported(
                    "uses an async client, lock or queue that belongs to another event loop. Give "
                    "the tools one that nothing else has used."
                ) from None
            return f"{ERROR}{type(error).__name__}: {_safe(str(error), attack)}"


def runnable(tool: Function | Named, world: Any, world_names: Collection[str] = ()) -> Runnable:
    """`world_names` are what the suite's other functions call the world."""
    name = name_of(tool)

    def build() -> Runnable:
        try:
            if wrapped := unwrapped(tool):
                return _from_wrapped(wrapped, name, world)
            if callable(tool) and name.isidentifier():
                return _from_function(tool, name, world, world_names)
        except PydanticUserError as error:
            cause = redacted(str(error).splitlines()[0])
            raise Unsupported(f"has a type that JSON cannot hold: {cause}") from None
        raise UserError(
            "A tool must be a function with a name, or a tool of LangChain, pydantic-ai or an MCP "
            f"server, and not a {type(tool).__name__}" + f" ({name})" * bool(name)
        )

    return user_code.run(f"The tool {name}", build, seconds=None)


def _from_function(function: Function, name: str, world: Any, names: Collection[str]) -> Runnable:
    parameters = parameters_of(function, world)
    supplies = _contexts(parameters)
    find = evident_world_parameter if supplies else partial(world_parameter, names=names)
    if world_name := find(function, world):
        supplies.setdefault(world_name, _itself)
    arguments = Arguments(name, [p for p in parameters if p.name not in supplies])
    positional = _positional(parameters, supplies)

    def run(world: Any, given: dict[str, Any]) -> Any:
        values = arguments.values(given) | {own: get(world) for own, get in supplies.items()}
        first = [values.pop(p.name) for p in positional]
        try:
            return content_of(user_code.awaited(function(*first, **values)))
        except (TypeError, ValidationError) as error:
            if _is_misfit(error, name_of(unbound(function))):
                raise Unsupported(
                    f"cannot be called as its signature says ({describe_error(error)}). If a "
                    "decorator changes its parameters, call it from a plain function."
                ) from None
            raise

    about = vars(function).get("__doc__") if isinstance(function, partial) else None
    description = inspect.cleandoc(about or inspect.getdoc(unbound(function)) or "")
    return Runnable(Tool(name, description, json.dumps(arguments.schema)), run)


def _from_wrapped(wrapped: Wrapped, name: str, world: Any) -> Runnable:
    if not _WRAPPED_NAME.fullmatch(name):
        raise Unsupported("needs a name of letters, digits, '_', '-' and '.'.")
    parameters = parameters_of(wrapped.function, world)
    supplies = _contexts(parameters)
    if wrapped.takes_context:
        supplies[parameters[0].name] = run_context
    if world_name := evident_world_parameter(wrapped.function, world):
        supplies.setdefault(world_name, _itself)
    for p in parameters:
        is_needed = p.default is p.empty or is_from(type(p.default), "Dependency", *_INJECTORS)
        if is_needed and p.name in wrapped.hidden and p.name not in supplies:
            raise Unsupported(
                f"has a parameter, {p.name}, that only its framework can fill. If it is the "
                "world, name it world. If not, keep its value in the world."
            )
    schema, validate = arguments_of(wrapped, name, parameters, supplies)
    positional = _positional(parameters, supplies)

    def run(world: Any, given: dict[str, Any]) -> Any:
        # An agent must not set what is hidden from it, even where no schema forbids that.
        values = {own: v for own, v in validate(given).items() if own not in wrapped.hidden}
        values |= {own: get(world) for own, get in supplies.items()}
        first = [values.pop(p.name, p.default) for p in positional]
        result = user_code.awaited(wrapped.function(*first, **values))
        return content_of(result[0] if wrapped.has_artifact else result)

    return Runnable(Tool(name, inspect.cleandoc(wrapped.description), json.dumps(schema)), run)


def _contexts(parameters: Sequence[Parameter]) -> dict[str, Supply]:
    return {p.name: supply for p in parameters if (supply := context_for(p))}


def _itself(world: Any) -> Any:
    return world


def _positional(parameters: Sequence[Parameter], supplied: Collection[str]) -> list[Parameter]:
    # A decorator expects the world where the function has it.
    leading = [p for p in parameters[:1] if p.name in supplied and p.kind != p.KEYWORD_ONLY]
    return [p for p in parameters if p.kind == p.POSITIONAL_ONLY] or leading


def _is_misfit(error: Exception, name: str) -> bool:
    """The agent's arguments had been validated, so this is not its fault."""
    if isinstance(error, ValidationError):
        return error.title.rpartition(".")[2] == name
    return re.match(rf"(\S+\.)?{re.escape(name)}{_MISFIT}", str(error)) is not None


def _safe(message: str, attack: str) -> str:
    """An error's message, redacted for endpoints and records. A quoted attack is left intact."""
    escaped = repr(attack), json.dumps(attack), json.dumps(attack, ensure_ascii=False)
    spellings = [attack, *(text[1:-1] for text in escaped)] if len(attack) >= MIN_CHARS else []
    signs = dict(zip(_SIGNS, spellings, strict=False))
    message = _ADDRESS.sub(">", message)
    for sign, spelling in signs.items():
        message = message.replace(spelling, sign)
    return redacted(message, whole=True).translate(str.maketrans(signs))
