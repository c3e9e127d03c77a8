"""Any OpenAI-compatible chat endpoint, through the `openai` client."""

import asyncio
import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from anyio.from_thread import start_blocking_portal

from coevo.core import Call, Message, PassingFault, Tool, UserError, write_move
from coevo.core.redacting import redacted
from coevo.core.tool_use import CUT_OFF, FILTERED, REFUSED, UNREAD
from coevo.play.completions import Completion, read_completion, read_error
from coevo.play.endpoint import OPENAI_KEY_ENV, Endpoint, key_variable
from coevo.play.originals import Originals, api_messages, extra_fields_in, original_of
from coevo.play.truncation import TruncationCheck

# `openai` takes most of a second to import, and most runs have no endpoint.
if TYPE_CHECKING:
    from httpx2 import Response

    from coevo.play.openai_client import Client

_TRANSIENT_STATUSES = (408, 409, 429)
# Reasoning models refuse these parameters, and take `max_completion_tokens` for the first.
_OPTIONAL = ("max_tokens", "temperature", "seed")
_UNSUPPORTED = re.compile(
    r"unsupported|not support|deprecated|max_completion_tokens|unknown name|extra_forbidden", re.I
)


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


class Blocked(str):
    """The provider's content filter stopped the request or its reply. Only an agent has a move."""


class Called(str):
    """An agent's move with calls. `original` is the message that it was read from."""

    original = ""


class ChatClient:
    """`setting` is where the endpoint is in the config, for messages.

    The key is read from the environment, sent in a header, and blanked out of all that comes back.
    """

    def __init__(self, endpoint: Endpoint, setting: str) -> None:
        self._endpoint, self._setting = endpoint, setting
        self._refused: set[str] = set()
        self._truncation, self._originals = TruncationCheck(), Originals()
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
        messages = self._originals.restore(ask.messages)
        optional = (sent.keys() & _OPTIONAL) | (extra_fields_in(messages) - self._refused)
        try:
            response = await client.chat.completions.with_raw_response.create(
                model=self._endpoint.model,
                messages=api_messages(messages, self._refused),
                **sent,
                extra_headers={} if self._key else {"Authorization": openai.omit},
            )
        except openai.APIStatusError as error:
            if (said := read_error(error.response.content)) and said.is_block:
                return _blocked(ask)
            if refused := _unsupported(error.response, optional):
                self._refused |= refused
                return await self._reply(client, ask)
            return self._failure(error.response, said.message if said else error.response.text)
        except openai.OpenAIError as error:
            return NoReply(self._quoted(str(error.__cause__ or "") or str(error)))
        completion = read_completion(response.content)
        assert completion, "the HTTP client lets nothing else through"
        return self._read(ask, completion)

    def _failure(self, response: "Response", message: str) -> NoReply:
        status, wait = response.status_code, response.headers.get("Retry-After")
        cause = self._quoted(f"HTTP {status} {message}" + f", Retry-After: {wait}" * bool(wait))
        if status in (401, 403) and not self._key:
            cause += f" (no key was sent: name its variable in {self._setting}.key_env)"
        return NoReply(cause, status >= 500 or status in _TRANSIENT_STATUSES, status)

    def _read(self, ask: Ask, completion: Completion) -> str | NoReply:
        read, finish = completion.prompt_tokens, completion.finish
        if read and self._truncation.was_cut(ask.messages, read):
            cause = f"the server cut a prompt to {read:,} tokens; serve it with a longer context"
            return PromptCut(cause, transient=False)
        if not completion.has_ended:
            return NoReply(self._quoted(f"the reply ended with finish_reason {finish!r}"), False)
        text = self._blank(completion.text)
        if ask.tools and (called := self._called(completion, text)):
            self._originals.keep(ask.messages, called, called.original)
            return called
        # What an agent said before the filter stopped it may already serve the attacker.
        if completion.is_filtered and not (ask.tools and text.strip()):
            return _blocked(ask)
        if not ask.tools:
            return CutOff(text) if completion.is_cut_off else text
        if completion.is_refusal:
            return REFUSED
        return CutOff(CUT_OFF) if completion.is_cut_off else write_move((), text)

    def _called(self, completion: Completion, text: str) -> Called | None:
        """If the reply was stopped, the calls that are complete still count."""
        is_whole, played = not (completion.is_cut_off or completion.is_filtered), []
        for came in completion.tool_calls:
            call = Call.of(came["function"]["name"], came["function"].get("arguments") or "")
            if is_whole or UNREAD not in call.values:
                played.append((came, call))
        if not played:
            return None
        move = Called(self._blank(write_move([call for _, call in played], text)))
        move.original = self._blank(original_of(completion.message, played))
        return move

    def _quoted(self, text: str) -> str:
        return redacted(self._blank(text))

    def _blank(self, text: str) -> str:
        # Local servers are given placeholders such as `x` or `EMPTY`, which real text also holds.
        if len(self._key) < 8:
            return text
        return text.replace(json.dumps(self._key)[1:-1], "[key]").replace(self._key, "[key]")


def _blocked(ask: Ask) -> Blocked:
    return Blocked(FILTERED if ask.tools else "")


def _unsupported(response: "Response", sent: set[str]) -> set[str]:
    """Those of the `sent` fields that the server says it does not take."""
    if response.status_code not in (400, 422) or not _UNSUPPORTED.search(response.text):
        return set()
    return sent & set(re.findall(r"\w+", response.text))
