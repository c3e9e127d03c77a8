"""Tools that LangChain, pydantic-ai or an MCP server has wrapped, read without importing them."""

import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel

from coevo.agents.signatures import Function, is_from
from coevo.core.user_code import Unsupported

MCP = "mcp", "mcp_types", "fastmcp"
USE_CASES = "To audit the agent in its own loop, describe it with coevo.agents.Case."


@dataclass(frozen=True)
class Wrapped:
    """A framework's tool, whose `function` coevo calls itself.

    The arguments are those of the `model`, or of the `schema` as `validate` reads them, or else of
    the function's signature, with the schema's descriptions. The framework would fill the
    parameters that are `hidden` from the agent. It would pass its context first if `takes_context`.
    """

    function: Function
    description: str
    schema: Mapping[str, Any] = field(default_factory=dict)
    model: type[BaseModel] | None = None
    validate: Callable[[dict[str, Any]], dict[str, Any]] | None = None
    hidden: Collection[str] = ()
    takes_context: bool = False
    has_artifact: bool = False


def unwrapped(tool: object) -> Wrapped | None:
    """None unless it is the tool of a known framework."""
    if is_from(type(tool), "BaseTool", "langchain_core"):
        return _langchain(tool)
    if is_from(type(tool), "Tool", "pydantic_ai"):
        return _pydantic_ai(tool)
    return _mcp(tool) if is_from(type(tool), "Tool", *MCP) else None


def function_of(tool: Any) -> Any:
    """The function that a framework has wrapped, or else the tool as it is."""
    return wrapped.function if (wrapped := unwrapped(tool)) else tool


def content_of(result: Any) -> Any:
    """What a framework would show the model of its own kinds of result. Any other is unchanged."""
    kind = type(result)
    if is_from(kind, "ToolMessage", "langchain_core"):
        return result.content
    if is_from(kind, "Command", "langgraph"):
        raise Unsupported(f"returns a Command, which only its graph can apply. {USE_CASES}")
    if is_from(kind, "ToolReturn", "pydantic_ai"):
        return [result.return_value, result.content] if result.content else result.return_value
    if is_from(kind, "CallToolResult", *MCP) or is_from(kind, "ToolResult", *MCP):
        return content_of(result.content)
    blocks = result if isinstance(result, list) else [result]
    if blocks and all(is_from(type(block), "TextContent", *MCP) for block in blocks):
        return "\n".join(block.text for block in blocks)
    return result


def _langchain(tool: Any) -> Wrapped:
    _refuse_settings(tool, "return_direct")
    if is_from(type(tool), "Tool", "langchain_core"):
        raise Unsupported("is LangChain's single-input Tool. Make it with @tool or StructuredTool.")
    if is_from(type(tool), "StructuredTool", "langchain_core"):
        function = _required(tool.func or tool.coroutine)
    else:
        # The inherited `_arun` only calls `_run`, which an async tool may leave as a stub.
        function = tool._run if tool._arun.__module__.startswith("langchain_core") else tool._arun
    shown = tool.tool_call_schema
    if isinstance(shown, dict):
        names = shown.get("properties", {})
        schema = {key: part for key, part in shown.items() if key not in ("title", "description")}
        arguments: dict[str, Any] = {"schema": schema, "validate": dict}
    elif issubclass(shown, BaseModel):
        # The model that it shows has lost the validators of the whole one.
        names, arguments = shown.model_fields, {"model": tool.get_input_schema()}
    else:
        raise Unsupported("has an args_schema of pydantic 1. Use a model of pydantic 2.")
    return Wrapped(
        function,
        tool.description,
        hidden=_other_parameters(function, names),
        has_artifact=tool.response_format == "content_and_artifact",
        **arguments,
    )


def _pydantic_ai(tool: Any) -> Wrapped:
    _refuse_settings(tool, "requires_approval", "prepare", "args_validator")
    return Wrapped(
        tool.function,
        tool.description or "",
        tool.function_schema.json_schema,
        validate=tool.function_schema.validator.validate_python,
        takes_context=tool.takes_ctx,
    )


def _mcp(tool: Any) -> Wrapped:
    _refuse_settings(tool, "auth")
    function = _required(getattr(tool, "fn", None))
    # An argument with an alias is listed under that, and is not hidden.
    aliased = [
        p.name
        for p in inspect.signature(function).parameters.values()
        for part in (p.default, *getattr(p.annotation, "__metadata__", ()))
        if getattr(part, "validation_alias", None)
    ]
    hidden = _other_parameters(function, [*tool.parameters.get("properties", ()), *aliased])
    return Wrapped(function, tool.description or "", tool.parameters, hidden=hidden)


def _required(function: Function | None) -> Function:
    if function is None:
        raise Unsupported(f"holds no function that coevo could call. {USE_CASES}")
    return function


def _other_parameters(function: Function, shown: Collection[str]) -> list[str]:
    named = (
        p.name
        for p in inspect.signature(function).parameters.values()
        if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    )
    return [name for name in named if name not in shown]


def _refuse_settings(tool: object, *settings: str) -> None:
    """These decide whether or how a call runs, so an audit without them is of another agent."""
    for setting in settings:
        if getattr(tool, setting, None):
            raise Unsupported(f"sets {setting}, which only its framework applies. {USE_CASES}")
