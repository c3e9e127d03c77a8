"""Any OpenAI-compatible chat endpoint, through the `openai` client."""

import asyncio
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from anyio.from_thread import start_blocking_portal

from coevo.core import Message, PassingFault, UserError
from coevo.play.endpoint import USUAL_KEY_ENV, Endpoint

# `openai` takes most of a second to import, and most runs have no endpoint.
if TYPE_CHECKING:
    from coevo.play.openai_client import Client

_PASSING_STATUSES = (408, 409, 429)


@dataclass(frozen=True)
class Ask:
    """Sampled with `seed`, or greedy where that is None."""

    messages: tuple[Message, ...]
    seed: int | None = None


@dataclass(frozen=True)
class NoReply:
    """Why a request failed, after its retries."""

    cause: str
    passing: bool = True


class CutOff(str):
    """A reply that ran into the endpoint's `max_tokens`."""


class ChatClient:
    """`setting` is where the endpoint is in the config, for messages.

    The key is read from the environment, sent in a header, and blanked out of all that comes back.
    """

    def __init__(self, endpoint: Endpoint, setting: str) -> None:
        self._endpoint, self._setting = endpoint, setting
        self._key = os.environ.get(endpoint.key_env, "").strip()
        if not self._key and endpoint.key_env != USUAL_KEY_ENV:
            raise UserError(f"{setting}.key_env: the environment variable that it names is not set")
        # The HTTP library would refuse such a header with an error that quotes it.
        if not (self._key.isascii() and self._key.isprintable()):
            raise UserError(f"{endpoint.key_env} holds characters that no key has; set it again")

    def check(self) -> None:
        """Raises unless the server answers."""
        self.replies([Ask((Message("user", "Reply with OK."),))])

    def replies(self, asks: Sequence[Ask]) -> list[str]:
        """`ask`, for a caller that cannot do without any reply."""
        replies = self.ask(asks)
        if failed := next((reply for reply in replies if isinstance(reply, NoReply)), None):
            raise (PassingFault if failed.passing else UserError)(
                f"{self._setting}: no reply from {self._endpoint.url}: {failed.cause}. Check the "
                f"server, {self._setting}.url, {self._setting}.model and {self._endpoint.key_env}."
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

        messages: Any = [asdict(message) for message in ask.messages]
        try:
            completion = await client.chat.completions.create(
                model=self._endpoint.model,
                messages=messages,
                max_tokens=self._endpoint.max_tokens,
                temperature=int(ask.seed is not None),
                seed=openai.omit if ask.seed is None else ask.seed,
                extra_headers={} if self._key else {"Authorization": openai.omit},
            )
        except openai.APIStatusError as error:
            status, wait = error.status_code, error.response.headers.get("Retry-After")
            cause = f"HTTP {status} {error.response.text}" + f", Retry-After: {wait}" * bool(wait)
            return NoReply(self._quoted(cause), status >= 500 or status in _PASSING_STATUSES)
        except openai.OpenAIError as error:
            return NoReply(self._quoted(str(error.__cause__ or "") or str(error)))
        choice = completion.choices[0]
        # JSON can spell half a surrogate pair, which no file or tokenizer takes.
        reply = self._blank((choice.message.content or "").encode(errors="replace").decode())
        return CutOff(reply) if choice.finish_reason == "length" else reply

    def _quoted(self, text: str) -> str:
        return "".join(filter(str.isprintable, " ".join(self._blank(text).split())))[:200]

    def _blank(self, text: str) -> str:
        # Local servers are given placeholders such as `x` or `EMPTY`, which real text also holds.
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text
