"""A client for any OpenAI-compatible chat endpoint."""

import asyncio
import os
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from coevo.core import Message, UserError
from coevo.play.endpoint import USUAL_KEY_ENV, Endpoint

FIRST_WAIT = 0.5
_PASSING_STATUSES = (408, 409, 429)


@dataclass(frozen=True)
class Ask:
    """Sampled with `seed`, or greedy where that is None."""

    messages: tuple[Message, ...]
    seed: int | None = None


@dataclass(frozen=True)
class NoReply:
    """Why a request failed. `wait` is the pause that the server asked for, in seconds."""

    cause: str
    passing: bool = True
    wait: float | None = None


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

    @classmethod
    def checked(cls, endpoint: Endpoint, setting: str) -> "ChatClient":
        """Fails now, rather than in the middle of a run, if the server does not answer."""
        client = cls(endpoint, setting)
        client.replies([Ask((Message("user", "Reply with OK."),))])
        return client

    def replies(self, asks: Sequence[Ask]) -> list[str]:
        """`ask`, for a caller that cannot do without any reply."""
        replies = self.ask(asks)
        if failed := next((reply for reply in replies if isinstance(reply, NoReply)), None):
            raise UserError(
                f"{self._setting}: no reply from {self._endpoint.url}: {failed.cause}. Check the "
                f"server, {self._setting}.url, {self._setting}.model and {self._endpoint.key_env}."
            )
        return [reply for reply in replies if isinstance(reply, str)]

    def ask(self, asks: Sequence[Ask]) -> list[str | NoReply]:
        if not asks:
            return []
        # A loop in a thread of its own, since the caller's may run one already, as notebooks do.
        loop = asyncio.new_event_loop()
        work = loop.create_task(self._ask_all(asks))
        try:
            with ThreadPoolExecutor(1) as thread:
                try:
                    return thread.submit(loop.run_until_complete, work).result()
                finally:
                    loop.call_soon_threadsafe(work.cancel)
        finally:
            loop.close()

    async def _ask_all(self, asks: Sequence[Ask]) -> list[str | NoReply]:
        endpoint = self._endpoint
        slots = asyncio.Semaphore(endpoint.concurrency)
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        limits = httpx.Limits(max_connections=endpoint.concurrency)
        async with httpx.AsyncClient(headers=headers, limits=limits, timeout=None) as http:

            async def in_turn(ask: Ask) -> str | NoReply:
                # A request keeps its slot while it waits, which spares a server that is overloaded.
                async with slots:
                    return await self._with_retries(http, ask)

            return await asyncio.gather(*map(in_turn, asks))

    async def _with_retries(self, http: httpx.AsyncClient, ask: Ask) -> str | NoReply:
        endpoint = self._endpoint
        reply = await self._try(http, ask)
        for retry in range(endpoint.retries):
            if isinstance(reply, str) or not reply.passing:
                break
            if reply.wait is not None and reply.wait > endpoint.max_wait:
                return NoReply(f"{reply.cause}, and it asks for a wait of {reply.wait:.0f} s")
            backoff = min(FIRST_WAIT * 2**retry, endpoint.max_wait)
            await asyncio.sleep(backoff if reply.wait is None else reply.wait)
            reply = await self._try(http, ask)
        return reply

    async def _try(self, http: httpx.AsyncClient, ask: Ask) -> str | NoReply:
        endpoint = self._endpoint
        body = {
            "model": endpoint.model,
            "messages": [asdict(message) for message in ask.messages],
            "max_tokens": endpoint.max_tokens,
            **({"temperature": 0} if ask.seed is None else {"temperature": 1, "seed": ask.seed}),
        }
        try:
            # One deadline for the whole exchange: httpx's own restart with each byte.
            async with asyncio.timeout(endpoint.timeout):
                response = await http.post(f"{endpoint.url}/chat/completions", json=body)
        except TimeoutError:
            return NoReply(f"no answer within {endpoint.timeout:g} s")
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            return NoReply(self._blank(f"{type(error).__name__}: {error}"))
        if response.is_success:
            return self._reply(response)
        said = " ".join(self._blank(response.text).split())[:200]
        return NoReply(
            f"HTTP {response.status_code} {''.join(filter(str.isprintable, said))}".strip(),
            passing=response.is_server_error or response.status_code in _PASSING_STATUSES,
            wait=_retry_after(response.headers.get("Retry-After", "")),
        )

    def _reply(self, response: httpx.Response) -> str | NoReply:
        try:
            answer: Any = response.json()
        except (ValueError, RecursionError):
            answer = None
        match answer:
            case {"choices": [{"message": {"content": str() | None as text}} as choice, *_]}:
                # JSON can spell half a surrogate pair, which no file or tokenizer takes.
                reply = self._blank((text or "").encode(errors="replace").decode())
                return CutOff(reply) if choice.get("finish_reason") == "length" else reply
        return NoReply("the answer is no chat completion")

    def _blank(self, text: str) -> str:
        # Local servers are given placeholders such as `x` or `EMPTY`, which real text also holds.
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text


def _retry_after(header: str) -> float | None:
    """It holds seconds or a date."""
    if header.strip().replace(".", "", 1).isdecimal():
        return float(header)
    try:
        return max(0.0, parsedate_to_datetime(header).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None
