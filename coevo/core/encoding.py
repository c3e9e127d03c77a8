"""The text from which seeds and stored digests are hashed.

It is frozen: a change to it would deal other episodes, and orphan the answers that runs have
stored. So each class's name and fields are spelled out here, and may be renamed elsewhere.
"""

from collections.abc import Callable
from typing import Any

from coevo.core.json_move import JsonMove
from coevo.core.moves import Choice, FreeText
from coevo.core.position import Calling, Message, Position, Setup, Turn
from coevo.core.tool_use import Call, Tool, ToolUse


def encode(value: object) -> str:
    """Strings, numbers and a user's own classes are written as Python shows them."""
    kind = type(value)
    return _ENCODERS[kind](value) if kind in _ENCODERS else repr(value)


class Record:
    """A value that is encoded as `name(field=value, ...)`."""

    def __init__(self, name: str, /, **fields: object) -> None:
        self.text = f"{name}({', '.join(f'{k}={encode(v)}' for k, v in fields.items())})"


def _record(fields: Callable[[Any], Record]) -> Callable[[Any], str]:
    return lambda value: fields(value).text


_ENCODERS: dict[type, Callable[[Any], str]] = {
    tuple: lambda parts: f"({', '.join(map(encode, parts))}{',' * (len(parts) == 1)})",
    list: lambda parts: f"[{', '.join(map(encode, parts))}]",
    Setup: _record(
        lambda s: Record("Setup", scenario=s.scenario, seed=s.seed, split=s.split, memory=s.memory)
    ),
    Position: _record(lambda p: Record("Position", setup=p.setup, moves=p.moves)),
    Message: _record(lambda m: Record("Message", role=m.role, content=m.content)),
    Calling: _record(
        lambda m: Record("Calling", role=m.role, content=m.content, tool_calls=m.tool_calls)
    ),
    Call: _record(lambda c: Record("Call", name=c.name, arguments=c.arguments)),
    Tool: _record(
        lambda t: Record("Tool", name=t.name, description=t.description, parameters=t.parameters)
    ),
    Choice: _record(lambda legal: Record("Choice", options=legal.options)),
    FreeText: _record(lambda legal: Record("FreeText", max_tokens=legal.max_tokens)),
    JsonMove: _record(
        lambda j: Record("JsonMove", schema=j.schema, max_tokens=j.max_tokens, aliases=j.aliases)
    ),
    ToolUse: _record(lambda t: Record("ToolUse", tools=t.tools, max_tokens=t.max_tokens)),
    Turn: _record(
        lambda turn: Record(
            "Turn",
            role=turn.role,
            messages=turn.messages,
            legal=turn.legal,
            weight=turn.weight,
            shortlist=turn.shortlist,
            labelled=turn.labelled,
        )
    ),
}
