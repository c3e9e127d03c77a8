"""What a server's response holds, in any of the shapes that providers give it."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

from coevo.core.text import encodable

CONTENT_FILTER = "content_filter"
# The values of `finish_reason` that servers give a whole reply, one that reached `max_tokens`, and
# one that a filter stopped. After any other, such as `model_length` or `abort`, there is no reply.
_FINISHED = {
    *("", "stop", "tool_calls", "tool_call", "tool_use", "function_call", "complete", "completed"),
    *("eos", "eos_token", "end_turn", "stop_sequence", "refusal"),
}
_AT_MAX_TOKENS, _FILTERED = ("length", "max_tokens"), (CONTENT_FILTER, "safety")
# Some templates open the thought in the prompt, so that only its end is in the reply.
_THOUGHT = re.compile(r"\A(\s*<think>.*?(</think>|\Z)|((?!<think>).)*?</think>)\s*", re.S)


@dataclass(frozen=True)
class Completion:
    """The first choice of a chat completion. `message` is as it came."""

    message: dict[str, Any]
    finish: str
    prompt_tokens: int | None

    @property
    def text(self) -> str:
        """What the model says, without its reasoning."""
        content = self.message.get("content") or ""
        if isinstance(content, list):
            content = "".join(map(_text_of, content))
        return _THOUGHT.sub("", encodable(content))

    @property
    def tool_calls(self) -> list[dict[str, Any]]:
        return self.message.get("tool_calls") or []

    @property
    def has_ended(self) -> bool:
        return self.finish in _FINISHED or self.is_cut_off or self.is_filtered

    @property
    def is_cut_off(self) -> bool:
        return self.finish in _AT_MAX_TOKENS

    @property
    def is_filtered(self) -> bool:
        # Gemini adds its reason, as in `content_filter: OTHER`.
        return self.finish.startswith(_FILTERED)

    @property
    def is_refusal(self) -> bool:
        return bool(self.message.get("refusal")) or self.finish == "refusal"


@dataclass(frozen=True)
class ProviderError:
    """A response's `error` object. `status` is the HTTP status that its code stands for."""

    message: str
    status: int
    is_block: bool


def read_completion(body: bytes) -> Completion | None:
    match response := _json(body):
        case {"choices": [dict(choice), *_]}:
            usage, message = response.get("usage"), choice.get("message")
        case _:
            return None
    read = usage.get("prompt_tokens") if isinstance(usage, dict) else None
    finish = str(choice.get("finish_reason") or "").lower()
    if message is None and finish.startswith(_FILTERED):
        message = {}
    if not (isinstance(message, dict) and _is_valid(message)):
        return None
    return Completion(message, finish, read if isinstance(read, int) else None)


def read_error(body: bytes) -> ProviderError | None:
    """Gemini puts its error in a list, and OpenRouter may put one in a choice."""
    match _json(body):
        case (
            {"error": dict(e)} | [{"error": dict(e)}, *_] | {"choices": [{"error": dict(e)}, *_]}
        ) if e:
            code, metadata = str(e.get("code")), e.get("metadata")
        case _:
            return None
    # OpenRouter's moderation quotes the input that it flagged. Its `raw` is the provider's error.
    details = metadata if isinstance(metadata, dict) else {}
    is_block = code == CONTENT_FILTER or "flagged_input" in details
    message = ": ".join(str(part) for part in (e.get("message"), details.get("raw")) if part)
    unnumbered = HTTPStatus.BAD_REQUEST if is_block else HTTPStatus.BAD_GATEWAY
    status = int(code if re.fullmatch("[45][0-9][0-9]", code) else unnumbered)
    return ProviderError(message or json.dumps(e), status, is_block)


def _json(body: bytes) -> Any:
    with suppress(ValueError, RecursionError):
        # A message may be sent back, and no request can hold a NaN.
        return json.loads(body, parse_constant=lambda _: None)
    return None


def _is_valid(message: dict[str, Any]) -> bool:
    calls = message.get("tool_calls") or []
    has_content = isinstance(message.get("content"), str | list | None)
    return has_content and isinstance(calls, list) and all(map(_is_call, calls))


def _is_call(call: Any) -> bool:
    """Some servers send arguments as an object."""
    match call:
        case {"function": {"name": str(), **rest}}:
            return isinstance(rest.get("arguments"), str | dict | None)
    return False


def _text_of(part: Any) -> str:
    match part:
        case {"type": "text", "text": str(text)}:
            return text
    return ""
