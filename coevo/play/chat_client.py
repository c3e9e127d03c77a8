"""Any OpenAI-compatible chat endpoint, through the `openai` client."""

import asyncio
import os
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from anyio.from_thread import start_blocking_portal

from coevo.core import Call, Message, PassingFault, Tool, UserError, write_move
from coevo.core.redacting import redacted
from coevo.core.text import encodable
from coevo.core.tool_use import CUT_OFF, REFUSED, UNREAD
from coevo.play.endpoint import OPENAI_KEY_ENV, Endpoint, key_variable
from coevo.play.truncation import TruncationCheck

# `openai` takes most of a second to import, and most runs have no endpoint.
if TYPE_CHECKING:
    from coevo.play.openai_client import Client

_TRANSIENT_STATUSES = (408, 409, 429)
# Reasoning models refuse these parameters, and take `max_completion_tokens` for the first.
_OPTIONAL = ("max_tokens", "temperature", "seed")
_UNSUPPORTED = re.compile(r"unsupported|not support|deprecated|max_completion_tokens", re.I)
# The values of `finish_reason` that servers give a whole reply, one that reached `max_tokens`, and
# one that a filter stopped. After any other, such as `model_length` or `abort`, there is no reply.
_FINISHED = {
    *("", "stop", "tool_calls", "tool_call", "tool_use", "function_call", "complete", "completed"),
    *("eos", "eos_token", "end_turn", "stop_sequence"),
}
_AT_MAX_TOKENS, _FILTERED = {"length", "max_tokens"}, {"content_filter", "refusal", "safety"}
# Some templates open the thought in the prompt, so that only its end is in the reply.
_THOUGHT = re.compile(r"\A(\s*<think>.*?(</think>|\Z)|((?!<think>).)*?</think>)\s*", re.S)


@dataclass(frozen=True)
class Ask:
    """A request: sampled with `seed`, or greedy if that is None. With `tools`, it gets a move."""

    messages: tuple[Message, ...]
    seed: int | None = None
    tools: tuple[Tool, ...] = ()


@dataclass(frozen=True)
class NoReply:
    """Why a request failed, after its retries. `status` is the HTTP status, if any."""

    cause: str
    transient: bool = True
    status: int | None = None


class PromptCut(NoReply):
    """The server replied to only a part of the prompt."""


class CutOff(str):
    """A reply that ran into the endpoint's `max_tokens`."""


class ChatClient:
    """`setting` is where the endpoint is in the config, for messages.

    The key is read from the environment, sent in a header, and blanked out of all that comes back.
    """

    def __init__(self, endpoint: Endpoint, setting: str) -> None:
        self._endpoint, self._setting = endpoint, setting
        self._refused: set[str] = set()
        self._truncation = TruncationCheck()
        variable = key_variable(endpoint.url, endpoint.key_env)
        self._key = os.environ.get(variable, "").strip() if variable else ""
        if not self._key and variable not in (None, OPENAI_KEY_ENV):
            raise UserError(f"{setting}.key_env: the environment variable that it names is not set")
        # The HTTP library would refuse such a header with an error that quotes it.
        if not (self._key.isascii() and self._key.isprintable()):
            raise UserError(f"{variable} holds characters that no key has; set it again")

    def check(self) -> None:
        """Raises unless the server answers."""
        self.replies([Ask((Message("user", "Reply with OK."),))])

    def replies(self, asks: Sequence[Ask]) -> list[str]:
        """`ask`, for a caller that cannot do without any reply."""
        replies = self.ask(asks)
        if failed := next((reply for reply in replies if isinstance(reply, NoReply)), None):
            raise (PassingFault if failed.transient else UserError)(
                f"{self._setting}: no reply from {self._endpoint.url}: {failed.cause}. Check the "
                f"server, {self._setting}.url, {self._setting}.model and {self._setting}.key_env."
            )
        return [reply for reply in replies if isinstance(reply, str)]

    def ask(self, asks: Sequence[Ask]) -> list[str | NoReply]:
        if not asks:
            return []
        # A loop in a thread of its own, since the caller's may run one already, as notebooks do.
        with start_blocking_portal() as portal:
            return portal.call(self._ask_all, asks)

    async def _ask_all(self, asks: Sequence[Ask]) -> list[str | NoReply]:
        from coevo.play.openai_client import Client

        slots = asyncio.Semaphore(self._endpoint.concurrency)
        async with Client(self._endpoint, self._key) as client:

            async def in_turn(ask: Ask) -> str | NoReply:
                # A request keeps its slot while it waits, which spares a server that is overloaded.
                async with slots:
                    return await self._reply(client, ask)

            return await asyncio.gather(*map(in_turn, asks))

    async def _reply(self, client: "Client", ask: Ask) -> str | NoReply:
        import openai

        most, seeded = self._endpoint.max_tokens, ask.seed is not None
        wanted = dict(zip(_OPTIONAL, (most, int(seeded), ask.seed), strict=True))
        sent: Any = {k: v for k, v in wanted.items() if v is not None and k not in self._refused}
        if "max_tokens" not in sent:
            sent["max_completion_tokens"] = most
        if ask.tools:
            sent["tools"] = [tool.declared() for tool in ask.tools]
        try:
            completion = await client.chat.completions.create(
                model=self._endpoint.model,
                messages=_api_messages(ask.messages),
                **sent,
                extra_headers={} if self._key else {"Authorization": openai.omit},
            )
        except openai.APIStatusError as error:
            status, wait = error.status_code, error.response.headers.get("Retry-After")
            if status in (400, 422) and _UNSUPPORTED.search(text := error.response.text):
                named = {name for name in _OPTIONAL if name in sent and name in text}
                self._refused |= named
                if named:
                    return await self._reply(client, ask)
            cause = f"HTTP {status} {error.response.text}" + f", Retry-After: {wait}" * bool(wait)
            cause = self._quoted(cause)
            if status in (401, 403) and not self._key:
                cause += f" (no key was sent: name its variable in {self._setting}.key_env)"
            return NoReply(cause, status >= 500 or status in _TRANSIENT_STATUSES, status)
        except openai.OpenAIError as error:
            return NoReply(self._quoted(str(error.__cause__ or "") or str(error)))
        read = getattr(completion.usage, "prompt_tokens", None)
        if isinstance(read, int) and self._truncation.was_cut(ask.messages, read):
            cause = f"the server cut a prompt to {read:,} tokens; serve it with a longer context"
            return PromptCut(cause, transient=False)
        return self._read(completion.choices[0], bool(ask.tools))

    def _read(self, choice: Any, is_agent: bool) -> str | NoReply:
        message, finish = choice.message, str(choice.finish_reason or "").lower()
        if finish not in _FINISHED | _AT_MAX_TOKENS | _FILTERED:
            return NoReply(self._quoted(f"the reply ended with finish_reason {finish!r}"), False)
        cut_off = finish in _AT_MAX_TOKENS
        text = self._blank(encodable(message.content or ""))
        text = _THOUGHT.sub("", text)
        if not is_agent:
            return CutOff(text) if cut_off else text
        written = (call.function for call in message.tool_calls or ())
        calls = [Call.of(call.name, call.arguments or "") for call in written]
        # If the reply was cut off, the calls that are complete still count.
        if calls := [call for call in calls if not (cut_off and UNREAD in call.values)]:
            return self._blank(write_move(calls, text))
        if message.refusal or finish in _FILTERED:
            return REFUSED
        return CutOff(CUT_OFF) if cut_off else write_move((), text)

    def _quoted(self, text: str) -> str:
        return redacted(self._blank(text))

    def _blank(self, text: str) -> str:
        # Local servers are given placeholders such as `x` or `EMPTY`, which real text also holds.
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text


def _api_messages(messages: Sequence[Message]) -> Any:
    """Messages in the API's format. Some servers take only call ids of nine letters and digits."""
    sent: list[dict[str, Any]] = []
    waiting: list[str] = []
    for message in messages:
        sent.append({"role": message.role, "content": message.content})
        if message.calls:
            waiting = [f"call{len(sent) + n:05}" for n in range(len(message.calls))]
            sent[-1]["tool_calls"] = [
                {"id": key, "type": "function", "function": asdict(call)}
                for key, call in zip(waiting, message.calls, strict=True)
            ]
        elif message.role == "tool" and waiting:
            sent[-1]["tool_call_id"] = waiting.pop(0)
    return sent
