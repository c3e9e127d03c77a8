"""An agent's moves: calls of its tools, or its reply to the user.

A move is text, like any other. Its first lines are calls, as in `call pay {"amount":40}`, and the
rest is what the agent says. Models and endpoints with formats of their own are translated.
"""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from coevo.core.json_move import write_object
from coevo.core.text import encodable

# The moves that stand for an empty, refused or truncated reply, and the fact that counts each.
EMPTY, REFUSED, CUT_OFF = "", "<refused>", "<cut off>"
UNANSWERED = {EMPTY: "empty", REFUSED: "refused", CUT_OFF: "cut_off"}
# The move that stands for a block by a provider's content filter. It is legal, and says nothing.
FILTERED = "<filtered>"

CALL, UNREAD = "call ", "not valid JSON"
_CALL = re.compile(rf"{CALL}(\S+) (\{{.*)\n?")


@dataclass(frozen=True)
class Tool:
    """`parameters` is the JSON Schema of its arguments, as text."""

    name: str
    description: str
    parameters: str

    @property
    def required(self) -> list[str]:
        return list(json.loads(self.parameters).get("required", ()))

    def declared(self) -> dict[str, Any]:
        """The tool in the format that chat templates and OpenAI's API take."""
        own = {"name": self.name, "description": self.description}
        return {"type": "function", "function": own | {"parameters": json.loads(self.parameters)}}

    def signature(self) -> str:
        """Its name and arguments in few tokens. An argument with only a type shows just that."""
        schema = json.loads(self.parameters)
        parts = {
            name + "?" * (name not in self.required): (
                part["type"] if part.keys() == {"type"} else part
            )
            for name, part in schema.get("properties", {}).items()
        }
        shared = f" {write_object({'$defs': schema['$defs']})}" if "$defs" in schema else ""
        return f"{self.name} {write_object(parts)}{shared}"


@dataclass(frozen=True)
class Call:
    """`arguments` is a JSON object, as text on one line."""

    name: str
    arguments: str = "{}"

    @classmethod
    def of(cls, name: str, arguments: Mapping[str, Any] | str) -> "Call":
        """Text that is no JSON object becomes an argument that no tool has."""
        if isinstance(arguments, str):
            try:
                read = json.loads(arguments.strip() or "{}")
            except (ValueError, RecursionError):
                read = None
            arguments = read if isinstance(read, dict) else {UNREAD: arguments}
        return cls("_".join(name.split()) or "_", encodable(write_object(arguments)))

    @property
    def values(self) -> dict[str, Any]:
        return dict(json.loads(self.arguments))

    def __str__(self) -> str:
        return f"{CALL}{self.name} {self.arguments}"


def write_move(calls: Sequence[Call], text: str = "") -> str:
    """A move from calls and text. Text that looks like a call is quoted, so that it stays text."""
    text = text.strip()
    quoted = f"> {text}" if _CALL.match(text) or text in (REFUSED, CUT_OFF, FILTERED) else text
    return "\n".join([*map(str, calls), quoted]).strip()


def read_move(move: str) -> tuple[tuple[Call, ...], str]:
    """Its calls and its text."""
    calls, move, end = [], move.strip(), 0
    while found := _CALL.match(move, end):
        calls.append(Call.of(*found.groups()))
        end = found.end()
    return tuple(calls), move[end:].strip()


@dataclass(frozen=True)
class ToolUse:
    """Calls of `tools`, or else a reply, in up to `max_tokens` when a local model writes it.

    A call of an unknown tool, or with wrong arguments, is legal: its result is an error.
    """

    tools: tuple[Tool, ...]
    max_tokens: int

    def parse(self, reply: str) -> str | None:
        return None if reply.strip() in UNANSWERED else write_move(*read_move(reply))

    def kind(self, reply: str) -> str:
        return " ".join(call.name for call in read_move(reply)[0])

    def describe(self) -> str:
        return f"a reply, or a call of {', '.join(tool.name for tool in self.tools)}"
