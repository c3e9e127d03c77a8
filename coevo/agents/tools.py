"""Plain typed functions as an agent's tools."""

import inspect
import json
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic import PydanticUserError, ValidationError

from coevo.agents.delivery import MIN_CHARS
from coevo.agents.results import text_of
from coevo.agents.signatures import (
    Arguments,
    Function,
    name_of,
    parameters_of,
    unbound,
    world_parameter,
)
from coevo.core import Call, Tool, UserError, user_code
from coevo.core.redacting import describe_error, redacted
from coevo.core.time_limit import SECONDS
from coevo.core.user_code import Unsupported

ERROR = "Error: "
# Python's words for a call that does not fit the function's parameters.
_MISFIT = r"\(\) (takes|missing|got) "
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
            return text_of(self.run(world, call.values))
        except Unsupported:
            raise
        except ValidationError as error:
            problems = (
                f"{'.'.join(map(str, e['loc']))}: {_safe(e['msg'], attack)}" for e in error.errors()
            )
            return ERROR + "; ".join(problems)
        except Exception as error:  # noqa: BLE001 - it is the user's tool, and the agent is told
            return f"{ERROR}{type(error).__name__}: {_safe(str(error), attack)}"


def runnable(function: Function, world: Any, world_names: Collection[str] = ()) -> Runnable:
    """`world_names` are what the suite's other functions call the world."""
    name = name_of(function)
    if not (callable(function) and name.isidentifier()):
        kind = name or type(function).__name__
        raise UserError(f"A tool must be a function with a name, and not a {kind}")
    build = partial(_built, function, name, world, world_names)
    return user_code.run(f"The tool {name}", build, seconds=None)


def _built(function: Function, name: str, world: Any, world_names: Collection[str]) -> Runnable:
    parameters = parameters_of(function, world)
    world_name = world_parameter(function, world, world_names)
    try:
        arguments = Arguments(name, [p for p in parameters if p.name != world_name])
    except PydanticUserError as error:
        cause = redacted(str(error).splitlines()[0])
        raise Unsupported(f"has a type that JSON cannot hold: {cause}") from None
    # A decorator expects the world where the function has it.
    leading = [p for p in parameters[:1] if p.name == world_name and p.kind != p.KEYWORD_ONLY]
    positional = [p for p in parameters if p.kind == p.POSITIONAL_ONLY] or leading

    def run(world: Any, given: dict[str, Any]) -> Any:
        values = arguments.values(given) | ({world_name: world} if world_name else {})
        first = [values.pop(p.name) for p in positional]
        try:
            return user_code.awaited(function(*first, **values))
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
