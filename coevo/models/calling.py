"""How a local model is shown tools, and writes calls: as its chat template does, or plainly."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from coevo.core import Call, Calling, Message, Tool, UserError, read_move, write_move
from coevo.core.tool_use import CALL
from coevo.models.tree import shared_length

Turns = list[dict[str, Any]]
# Renders turns with a chat template, given whether to add the generation prompt, and the tools.
Render = Callable[[Turns, bool, Sequence[Tool]], str]

_HOW = f"To use a tool, reply: {CALL}NAME {{arguments}}"
_PROBED = Tool("the_tool", "the-purpose", '{"type": "object", "properties": {}}')
_PROBE = (
    Message("user", "question"),
    Calling("assistant", "", (Call(_PROBED.name, '{"the_key":"the_value"}'),)),
    Message("tool", "the-result"),
)
_WRITTEN = re.compile(r'(.+?)the_tool(.+?)\{"the_key":( ?)"the_value"\}(.*)', re.S)


@dataclass(frozen=True)
class CallFormat:
    """The text around a call's name and its JSON arguments. `gap` follows each comma and colon."""

    before: str
    between: str
    gap: str = ""
    after: str = ""

    def write(self, call: Call) -> str:
        signs = (f",{self.gap}", f":{self.gap}")
        arguments = json.dumps(call.values, separators=signs, ensure_ascii=False)
        return f"{self.before}{call.name}{self.between}{arguments}{self.after}"

    def read(self, text: str) -> str:
        """The move for which a model's text stands."""
        if self == PLAIN:
            return write_move(*read_move(text))
        if not (start := re.search(_loosely(self.before), text)):
            return write_move((), text)
        name = re.compile(rf"(?<![\w.-])([\w.-]+){_loosely(self.between)}")
        said, text, calls, at = text[: start.start()], text[start.end() :], [], 0
        while found := name.search(text, at):
            try:
                arguments, at = json.JSONDecoder().raw_decode(text, found.end())
            except (ValueError, RecursionError):
                calls.append(Call.of(found[1], text[found.end() :]))
                break
            calls.append(Call.of(found[1], json.dumps(arguments)))
        return write_move(calls, said) if calls else write_move((), said + start[0] + text)

    def grammar(self, tools: Sequence[Tool], controls: Mapping[str, int]) -> str:
        """A Lark grammar of a reply or calls, for llguidance. `controls` are special tokens."""
        spacing = {"item_separator": f",{self.gap}", "key_separator": f":{self.gap}"}
        options = {"x-guidance": {"whitespace_flexible": False, "lenient": True, **spacing}}
        before, between, after = (
            " ".join(_symbols(text, controls)) for text in (self.before, self.between, self.after)
        )
        rules = [
            f"tool{n}: {json.dumps(tool.name)} {between} %json "
            + json.dumps({"additionalProperties": False} | json.loads(tool.parameters) | options)
            for n, tool in enumerate(tools)
        ]
        any_tool = " | ".join(f"tool{n}" for n in range(len(tools)))
        if before.startswith("<["):
            start = 'start: TEXT | TEXT? call ("\\n" call)*\nTEXT: /(.|\\n)+/'
        else:
            opening = re.split(r"<\[", before)[0]
            start = f"start: TEXT | call\nTEXT: /(.|\\n)+/ & ~({opening} /(.|\\n)*/)"
        return "\n".join([start, f"call: {before} ({any_tool}) {after}", *rules])


PLAIN = CallFormat(CALL, " ")


def format_of(render: Render, end: str) -> CallFormat:
    """The template's own call format, if it shows tools and results and writes JSON arguments."""
    # A template that was never meant for tools may fail on them in any of these ways.
    with suppress(UserError, TypeError, ValueError, AttributeError, KeyError):
        turns, tools = native_turns(_PROBE), (_PROBED,)
        asked, called = render(turns[:1], True, tools), render(turns[:2], False, tools)
        written = called[shared_length(asked, called) :].rpartition("</think>")[2].strip()
        found = _WRITTEN.fullmatch(written.removesuffix(end))
        shown = _PROBED.description in asked and _PROBE[2].content in render(turns, True, tools)
        if found and shown and written.endswith(end) and "question" not in written:
            return CallFormat(*found.groups())
    return PLAIN


def native_turns(messages: Sequence[Message]) -> Turns:
    """Messages for a template that supports tools. Some allow only one call in a turn, so each call
    gets a turn of its own, followed by its result.
    """
    turns: Turns = []
    waiting: list[tuple[Call, str]] = []
    for message in messages:
        if message.calls:
            waiting = [(call, "" if n else message.content) for n, call in enumerate(message.calls)]
        elif message.role == "tool" and waiting:
            (call, said), key = waiting.pop(0), f"call{len(turns):05}"
            result = {"tool_call_id": key, "name": call.name, "content": message.content}
            turns += [_calling(call, said, key), {"role": "tool", **result}]
        else:
            turns.append({"role": message.role, "content": message.content})
    return turns


def plain_turns(messages: Sequence[Message], tools: Sequence[Tool]) -> Turns:
    """Messages for a template without tools. The system text lists them; results are user turns."""
    turns: Turns = []
    for earlier, message in zip((None, *messages), messages, strict=False):
        if message.role != "tool":
            text = write_move(message.calls, message.content) if message.calls else message.content
            turns.append({"role": message.role, "content": text})
        elif earlier and earlier.role == "tool":
            turns[-1]["content"] += f"\nResult: {message.content}"
        else:
            turns.append({"role": "user", "content": f"Result: {message.content}"})
    if tools:
        system = [turns.pop(0)["content"]] if turns[0]["role"] == "system" else []
        listing = (f"{tool.signature()} {tool.description}".rstrip() for tool in tools)
        turns.insert(
            0, {"role": "system", "content": "\n".join([*system, "Tools:", *listing, _HOW])}
        )
    return turns


def _calling(call: Call, said: str, key: str) -> dict[str, Any]:
    function = {"name": call.name, "arguments": call.values}
    calls = [{"id": key, "type": "function", "function": function}]
    return {"role": "assistant", "content": said, "tool_calls": calls}


def _loosely(text: str) -> str:
    """A pattern that matches the text with any white space."""
    return r"\s*".join([*map(re.escape, text.split()), ""])


def _symbols(text: str, controls: Mapping[str, int]) -> Iterator[str]:
    longest_first = sorted(controls, key=len, reverse=True)
    for part in filter(None, re.split(f"({'|'.join(map(re.escape, longest_first))})", text)):
        yield f"<[{controls[part]}]>" if part in controls else json.dumps(part)
