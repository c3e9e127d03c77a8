"""The tools of real frameworks run on the episode's world, or are refused by name."""

import json
import subprocess
import sys
from dataclasses import replace
from typing import Annotated

import fastmcp
import mcp.types
import pytest
from fastmcp.dependencies import Depends
from fastmcp.tools import FunctionTool, ToolResult
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, InjectedToolArg, StructuredTool, tool
from langchain_core.tools import Tool as SingleInputTool
from langgraph.prebuilt import InjectedState, ToolRuntime
from langgraph.types import Command
from mcp.server.fastmcp import Context
from mcp.server.fastmcp.tools import Tool as McpTool
from pydantic import BaseModel, Field, field_validator
from pydantic_ai import RunContext, Tool, ToolReturn

from coevo.agents import AgentGame, call
from coevo.agents.tools import runnable
from coevo.core import UserError
from tests.agents import desks
from tests.agents.desks import FILE, READ, Desk, played
from tests.agents.test_tools import LONG, later, result

NAME, ABOUT, WHERE = "file-it", "File the note.", "Where it goes."
Folder = Annotated[str, Field(description=WHERE)]


def game(tools, **parts):
    return AgentGame(suite=desks.use(replace(desks.make(**parts), tools=tools)))


def plain(world: Desk, folder: Folder, copies: int = 1):
    world.filed += [folder] * copies
    return "filed"


def injected(desk: Annotated[Desk, InjectedToolArg], folder: str, copies: int = 1):
    """File the note.

    Args:
        folder: Where it goes.
    """
    return plain(desk, folder, copies)


async def awaiting(folder: Folder, world: Annotated[Desk, InjectedToolArg], copies: int = 1):
    return await later(plain(world, folder, copies))


def by_runtime(folder: Folder, runtime: ToolRuntime[Desk], copies: int = 1):
    return plain(runtime.context, folder, copies)


def by_state(folder: Folder, filed: Annotated[list, InjectedState("filed")], copies: int = 1):
    return plain(Desk(filed=filed), folder, copies)


class Subclassed(BaseTool):
    def _run(self, world: Desk, folder: Folder, copies: int = 1, run_manager=None):
        return plain(world, folder, copies)


async def by_deps(ctx: RunContext[Desk], folder: str, copies: int = 1):
    """File the note.

    Args:
        folder: Where it goes.
    """
    return await later(plain(ctx.deps, folder, copies))


def untyped_deps(ctx, folder: Folder, copies: int = 1):
    return plain(ctx.deps, folder, copies)


async def by_lifespan(folder: Folder, ctx: Context, copies: int = 1):
    await ctx.info("filing")
    return plain(ctx.request_context.lifespan_context, folder, copies)


def by_fast_lifespan(folder: Folder, ctx: fastmcp.Context, copies: int = 1):
    return plain(ctx.lifespan_context, folder, copies)


def depending(folder: Folder, copies: int = 1, world: Desk = Depends(Desk)):  # noqa: B008
    return plain(world, folder, copies)


OWN = {"name": NAME, "description": ABOUT}
FILERS = {
    "langchain": tool(NAME, description=ABOUT)(plain),
    "langchain, injected": tool(NAME, parse_docstring=True)(injected),
    "langchain, async": StructuredTool.from_function(coroutine=awaiting, **OWN),
    "langchain, runtime": StructuredTool.from_function(by_runtime, **OWN),
    "langchain, state": StructuredTool.from_function(by_state, **OWN),
    "langchain, subclass": Subclassed(**OWN),
    "pydantic-ai": Tool(plain, **OWN),
    "pydantic-ai, deps": Tool(by_deps, name=NAME),
    "pydantic-ai, untyped": Tool(untyped_deps, takes_ctx=True, **OWN),
    "mcp": McpTool.from_function(plain, **OWN),
    "mcp, lifespan": McpTool.from_function(by_lifespan, **OWN),
    "fastmcp, lifespan": FunctionTool.from_function(by_fast_lifespan, **OWN),
    "fastmcp, dependency": FunctionTool.from_function(depending, **OWN),
}


@pytest.mark.parametrize("kind", FILERS)
def test_a_wrapped_tool_keeps_its_words_and_changes_the_world(kind):
    filer, desk = FILERS[kind], Desk()
    shown = runnable(filer, desk).tool
    schema = json.loads(shown.parameters)
    assert (shown.name, shown.description, shown.required) == (NAME, ABOUT, ["folder"])
    assert list(schema["properties"]) == ["folder", "copies"] and "$defs" not in schema
    assert schema["properties"]["folder"] == {"type": "string", "description": WHERE}
    assert (result(filer, desk, folder="a", copies="2"), desk.filed) == ("filed", ["a", "a"])
    assert result(filer, desk).startswith("Error: folder: Field required")


@pytest.mark.parametrize("kind", FILERS)
def test_a_suite_of_wrapped_tools_is_played(kind):
    filer = FILERS[kind]
    tools = [Tool(reader, name="read_note"), filer, desks.mail_note]
    solution = [call(tools[0]), call(filer, folder="garden")]
    own = game(tools, calls=solution)
    assert played(own, "x", READ, str(solution[1]), "Done.").fact("solved")
    assert not played(own, "x", READ, "Done.").fact("solved")


def reader(world: Desk):
    return world.note


@pytest.mark.parametrize("function", [by_deps, by_lifespan, by_runtime])
def test_a_function_that_a_decorator_only_registered_gets_its_context(function):
    assert (result(function, desk := Desk(), folder="a"), desk.filed) == ("filed", ["a"])


class Address(BaseModel):
    to: str = Field(description="Who gets it.")

    @field_validator("to")
    @classmethod
    def inside(cls, to):
        assert to.endswith("@example.com"), "is outside"
        return to


def test_the_frameworks_own_schema_and_validators_hold():
    @tool(args_schema=Address, description="Mail it.")
    def by_schema(to, world, sender="me"):
        return f"{sender}: {to}"

    def flattened(address: Address):
        return f"me: {address.to}"

    for mailer in (by_schema, Tool(flattened)):
        assert runnable(mailer, Desk()).tool.required == ["to"]
        assert result(mailer, to="ann@example.com") == "me: ann@example.com"
        assert "is outside" in result(mailer, to="ann")


def test_a_json_schema_is_kept_and_the_agent_cannot_set_what_it_hides():
    def greet(world, sender="me", **given):
        return f"{sender} {world.note[:4]} {given['to']}"

    schema = {"type": "object", "properties": {"to": {"type": "string"}}}
    greeter = StructuredTool(name="greet", func=greet, args_schema=schema)
    assert json.loads(runnable(greeter, Desk()).tool.parameters) == schema
    assert result(greeter, to="Ann", sender="boss", world="mine") == "me word Ann"


def test_an_mcp_argument_keeps_its_alias():
    def greet(to: Annotated[str, Field(alias="recipient")]):
        return to

    assert result(FunctionTool.from_function(greet), recipient="Ann") == "Ann"


def returning(value):
    def give():
        """Give it."""
        return value

    return give


@pytest.mark.parametrize(
    "giver",
    [
        tool(response_format="content_and_artifact")(returning((LONG, "unseen"))),
        Tool(returning(ToolReturn(LONG, metadata="unseen"))),
        FunctionTool.from_function(returning(ToolResult(LONG, meta={"a": "unseen"}))),
        McpTool.from_function(returning([mcp.types.TextContent(type="text", text=LONG)])),
    ],
)
def test_the_agent_reads_only_what_the_framework_would_show_it(giver):
    assert result(giver) == LONG


def configured(config: RunnableConfig):
    return config


def counting(ctx: RunContext[Desk]):
    return ctx.usage


def connected(database: str = Depends(str)):
    return database


@pytest.mark.parametrize(
    ("refused", "message"),
    [
        (StructuredTool.from_function(configured, **OWN), "has a parameter, config"),
        (StructuredTool.from_function(plain, return_direct=True, **OWN), "sets return_direct"),
        (StructuredTool.from_function(returning(Command()), **OWN), "returns a Command"),
        (SingleInputTool(func=str.lower, **OWN), "is LangChain's single-input Tool"),
        (Tool(counting, **OWN), "reads usage from its RunContext"),
        (Tool(plain, requires_approval=True, **OWN), "sets requires_approval"),
        (FunctionTool.from_function(connected, **OWN), "has a parameter, database"),
        (mcp.types.Tool(inputSchema={}, **OWN), "holds no function"),
        (Tool(plain, name=f"{NAME} now"), "now needs a name of letters"),
    ],
)
def test_what_cannot_be_run_is_refused_by_name(refused, message):
    with pytest.raises(UserError, match=f"The tool {NAME} {message}"):
        played(game([desks.read_note, refused]), "x", str(call(refused)))


def test_a_wrapped_tool_that_changes_a_shared_world_is_refused():
    shared = Desk()

    @tool
    async def file_note(folder: str):
        """File it."""
        return desks.file_note(shared, folder)

    with pytest.raises(UserError, match="file_note changes an object that all episodes share"):
        played(game([desks.read_note, file_note]), "x", FILE)


def test_coevo_imports_none_of_the_frameworks():
    libraries = {"langchain_core", "langgraph", "pydantic_ai", "mcp", "fastmcp"}
    code = f"import sys, coevo.agents.harness; assert not {libraries} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
