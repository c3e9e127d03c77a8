"""A server whose actions are MCP tool calls, played as an agent's."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from random import Random
from typing import Any

from pydantic import BaseModel, ValidationError

from coevo.core import Call, Calling, Message, Step, Tool, ToolUse, Turn, View, read_move
from coevo.core.text import encodable
from coevo.games.remote.connection import Answer, Lost, connection_to, write_message
from coevo.games.remote.dialect import PLAYER, Frame, State
from coevo.games.remote.foreign import Foreign
from coevo.games.remote.remote import Remote
from coevo.games.remote.schemas import inlined, some_value
from coevo.games.remote.settings import RemoteSettings

SYSTEM = "Use the tools to do the task. Reply without a call once you are done."
# The probability that the random script stops.
_STOPS = 0.2


class _Listed(BaseModel):
    name: str
    description: str | None = None
    input_schema: dict[str, Any]


def tools_of(action_schema: Mapping[str, Any], settings: RemoteSettings) -> list[Tool]:
    """The server's MCP tools. There are none unless its actions are calls or have no fields."""
    fields = action_schema.get("properties", {}).keys() - {"metadata", "type"}
    if fields and "tool_name" not in fields:
        return []
    connection, timeout = connection_to(settings.url), settings.timeout
    try:
        connection.send(write_message("reset", {**settings.reset, "seed": 0}), timeout)
        answer = connection.send(write_message("step", {"type": "list_tools"}), timeout)
        listed = list(map(_Listed.model_validate, answer.observation.get("tools") or ()))
    except (Lost, ValidationError):
        return []
    return [Tool(t.name, t.description or "", json.dumps(inlined(t.input_schema))) for t in listed]


class Mcp(Foreign):
    """The dialect of an MCP server. A frame holds only new messages, which `ToolsRemote` joins."""

    def __init__(self, tools: Sequence[Tool], settings: RemoteSettings) -> None:
        if settings.system == RemoteSettings.model_fields["system"].default:
            settings = settings.model_copy(update={"system": SYSTEM})
        super().__init__({"properties": {"tool_name": {"type": "string"}}}, settings)
        self._tools = ToolUse(tuple(tools), settings.max_tokens)

    def read(self, answer: Answer) -> Frame:
        seen = answer.observation
        if "tool_name" not in seen:
            frame = super().read(answer)
            return replace(
                frame, turn=frame.turn and Turn(PLAYER, frame.turn.messages, self._tools)
            )
        turn = Turn(PLAYER, (Message("tool", _result(seen)),), self._tools)
        return Frame(None if answer.done else turn, {PLAYER: answer.reward or 0.0})

    def _random(self, view: View, random: Random) -> str:
        if view.state.moves and random.random() < _STOPS:
            return "Done."
        tool = random.choice(self._tools.tools)
        schema = {"type": "object", **json.loads(tool.parameters)}
        return str(Call.of(tool.name, some_value(schema, random)))


class ToolsRemote(Remote):
    """The player sees the whole conversation, and ends it by replying without a call."""

    def play(self, state: State, move: str) -> Step[State]:
        turn = self.turn(state)
        if turn is None or turn.legal.parse(move) is None:
            return super().play(state, "")
        (calls, said), sent, reward = read_move(move), state.sent, 0.0
        messages, over = (*turn.messages, Calling("assistant", said, calls)), not calls
        for call in calls:
            action = {"type": "call_tool", "tool_name": call.name, "arguments": call.values}
            if not (frame := self._replays.frame((*sent, write_message("step", action)))):
                return super().play(state, "")
            sent, reward = (*sent, write_message("step", action)), reward + frame.rewards[PLAYER]
            if over := frame.turn is None:
                break
            messages += (Message("tool", frame.turn.messages[-1].content),)
        after = Frame(None if over else replace(turn, messages=messages))
        return Step(State(sent, after, state.moves + 1), {PLAYER: reward}, {"tick": 1})


def _result(seen: Mapping[str, Any]) -> str:
    match seen:
        case {"error": {"error_type": "timeout" | "transport_error" as fault}}:
            raise Lost(f"a tool's call failed: {fault}")
        case {"error": {"message": message}}:
            text = f"Error: {message}"
        case {"result": {"content": [{"text": str()}, *_] as parts}}:
            text = "\n".join(str(part.get("text", "")) for part in parts if isinstance(part, dict))
        case {"result": str(text)}:
            pass
        case _:
            text = json.dumps(seen.get("result"), ensure_ascii=False)
    return encodable(text)
