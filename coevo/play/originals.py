"""An assistant's messages as their server sent them, since some servers want them back.

Gemini signs its calls, and DeepSeek checks for its reasoning. A move is plain text and holds
neither, so the original is kept beside it, as JSON, and found again by its conversation.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from coevo.core import Call, Calling, Message, read_move, write_move
from coevo.core.seeds import digest
from coevo.core.text import encodable
from coevo.core.tool_use import UNREAD

_STANDARD = {"role", "content", "tool_calls", "id", "type", "function"}


@dataclass(frozen=True)
class _Restored(Calling):
    original: str


class Originals:
    """The same move has another original in each conversation."""

    def __init__(self) -> None:
        self._kept: dict[str, str] = {}

    def keep(self, before: Sequence[Message], move: str, original: str) -> None:
        if original:
            self._kept[_key(before, write_move(*read_move(move)))] = original

    def restore(self, messages: Sequence[Message]) -> tuple[Message, ...]:
        """The same messages, of which `api_messages` sends the known ones as they came."""
        restored = list(messages)
        for n, own in enumerate(messages if self._kept else ()):
            if own.calls and not isinstance(own, _Restored):
                key = _key(messages[:n], write_move(own.calls, own.content))
                if original := self._kept.get(key):
                    restored[n] = _Restored(own.role, own.content, own.calls, original)
        return tuple(restored)


def original_of(message: Mapping[str, Any], played: Sequence[tuple[dict[str, Any], Call]]) -> str:
    """A message with the calls that are `played`, each as it came and as it was read."""
    calls = [
        {"type": "function", **_filled(came), "function": _function(came["function"], call)}
        for came, call in played
    ]
    # Some chat templates fail on a null content.
    own = {"role": "assistant", "content": message.get("content") or "", "tool_calls": calls}
    return encodable(json.dumps(_filled(message) | own, ensure_ascii=False))


def extra_fields(original: str) -> set[str]:
    """The names of its provider's own fields."""
    message = json.loads(original or "{}")
    return set(message).union(*message.get("tool_calls", ())) - _STANDARD


def extra_fields_in(messages: Sequence[Message]) -> set[str]:
    originals = (own.original for own in messages if isinstance(own, _Restored))
    return {name for original in originals for name in extra_fields(original)}


def api_messages(messages: Sequence[Message], without: set[str]) -> Any:
    """Messages in the API's format, `without` some extra fields."""
    sent: list[dict[str, Any]] = []
    waiting: list[str] = []
    for message in messages:
        own: dict[str, Any] = {"role": message.role, "content": message.content}
        calls: Any = [{"type": "function", "function": asdict(call)} for call in message.calls]
        if isinstance(message, _Restored):
            own = _without(json.loads(message.original), without)
            calls = [_without(call, without) for call in own["tool_calls"]]
        if calls:
            waiting = _ids(calls, len(sent) + 1)
            own["tool_calls"] = [c | {"id": key} for c, key in zip(calls, waiting, strict=True)]
        elif message.role == "tool" and waiting:
            own["tool_call_id"] = waiting.pop(0)
        sent.append(own)
    return sent


def _ids(calls: Sequence[Mapping[str, Any]], first: int) -> list[str]:
    """The server's own, if they tell the calls apart. Some take only nine letters and digits."""
    own = [key for call in calls if isinstance(key := call.get("id"), str) and key]
    if len(set(own)) == len(calls):
        return own
    return [f"call{first + n:05}" for n in range(len(calls))]


def _function(came: Mapping[str, Any], call: Call) -> dict[str, str]:
    """Servers refuse a history whose arguments are not the text of a JSON object."""
    text = came.get("arguments")
    is_sound = isinstance(text, str) and text.strip() and UNREAD not in call.values
    return {
        "name": came["name"] or call.name,
        "arguments": str(text) if is_sound else call.arguments,
    }


def _filled(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Servers pad a reply with such fields as `"refusal": null`, which some refuse in a request."""
    return {name: value for name, value in fields.items() if value not in (None, [])}


def _without(fields: Mapping[str, Any], names: set[str]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name not in names}


def _key(before: Sequence[Message], move: str) -> str:
    return digest(tuple((own.role, own.content, own.calls) for own in before), move)
