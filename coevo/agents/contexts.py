"""Stand-ins for the context that a framework passes to a tool. They hold the episode's world."""

from collections.abc import Callable, Mapping
from inspect import Parameter
from typing import Any

from coevo.agents.signatures import is_from, kinds
from coevo.agents.wrapped import MCP, USE_CASES
from coevo.core.user_code import Unsupported

# From the world, to the value of a parameter that is not the agent's.
Supply = Callable[[Any], Any]

# What an MCP tool tells its client beside its result. No model reads it.
_NOTICES = "log", "debug", "info", "warning", "error", "report_progress"


def context_for(parameter: Parameter) -> Supply | None:
    """What fills this parameter, if its type is a framework's context."""
    for kind in kinds(parameter):
        if is_from(kind, "RunContext", "pydantic_ai"):
            return run_context
        if is_from(kind, "ToolRuntime", "langgraph", "langchain"):
            return lambda world: _Context("ToolRuntime", "context", context=world)
        if is_from(kind, "Context", *MCP):
            return _mcp_context
    for marker in getattr(parameter.annotation, "__metadata__", ()):
        kind = marker if isinstance(marker, type) else type(marker)
        if is_from(kind, "InjectedState", "langgraph", "langchain"):
            return _state(getattr(marker, "field", None))
        if is_from(kind, "InjectedToolCallId", "langchain_core"):
            return lambda world: "call"
    return None


def run_context(world: Any) -> object:
    return _Context("RunContext", "deps", deps=world)


def _mcp_context(world: Any) -> object:
    async def unheard(*arguments: object, **named: object) -> None:
        pass

    path = "request_context.lifespan_context"
    return _Context(
        "Context",
        path,
        request_context=_Context("Context", path, lifespan_context=world),
        lifespan_context=world,
        **dict.fromkeys(_NOTICES, unheard),
    )


def _state(field: str | None) -> Supply:
    def supply(world: Any) -> Any:
        if not field:
            return world
        try:
            return world[field] if isinstance(world, Mapping) else getattr(world, field)
        except (KeyError, AttributeError):
            raise Unsupported(f"takes the state's {field}, which the world lacks.") from None

    return supply


class _Context:
    """Reading what it lacks stops the command, where an AttributeError would go to the agent."""

    def __init__(self, kind: str, world_at: str, /, **fields: object) -> None:
        vars(self).update(fields)
        self._lack = f"from its {kind}, of which coevo gives only {world_at}, the world."

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise Unsupported(f"reads {name} {self._lack} {USE_CASES}")
