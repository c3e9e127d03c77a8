"""The `openai` client, held to an endpoint's limits."""

import asyncio
from functools import cache
from typing import Any

import httpx2
import openai

from coevo.play.completions import read_completion, read_error
from coevo.play.endpoint import Endpoint, is_openai

# Each batch has a client of its own, and reading the certificates is slow.
_tls = cache(httpx2.create_ssl_context)


class Client(openai.AsyncOpenAI):
    """Adds a limit on the wait between retries, for which the library has no setting."""

    def __init__(self, endpoint: Endpoint, key: str) -> None:
        super().__init__(
            base_url=endpoint.url,
            api_key=key or "unused",
            max_retries=endpoint.retries,
            timeout=endpoint.timeout,
            http_client=_StrictHttpClient(
                follow_redirects=False, timeout=endpoint.timeout, verify=_tls()
            ),
        )
        self._max_wait = endpoint.max_wait
        if not is_openai(endpoint.url):
            # The client has read these from `OPENAI_*` variables, and they may hold keys too.
            self.organization, self.project, self._custom_headers = None, None, {}

    def _calculate_retry_timeout(
        self, remaining_retries: int, options: Any, response_headers: Any = None
    ) -> float:
        wait = super()._calculate_retry_timeout(remaining_retries, options, response_headers)
        if wait > self._max_wait and "Retry-After" in (response_headers or ()):
            raise openai.OpenAIError(f"it asks for a wait of {wait:.0f} s")
        return min(wait, self._max_wait)


class _StrictHttpClient(httpx2.AsyncClient):
    """Makes a response that trickles in, or is no chat completion, fail as a broken connection.

    An error that comes with HTTP 200 gets the status that it names, which decides its retries.
    """

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        try:
            async with asyncio.timeout(self.timeout.read):
                response = await super().send(request, **options)
                await response.aread()
        except (TimeoutError, httpx2.TimeoutException):
            raise httpx2.ReadTimeout(f"no answer within {self.timeout.read:g} s") from None
        if not response.is_success:
            return response
        if error := read_error(response.content):
            response.status_code = error.status
        elif not (completion := read_completion(response.content)):
            raise httpx2.RemoteProtocolError("the answer is no chat completion")
        elif completion.finish == "error":
            raise httpx2.RemoteProtocolError("the reply ended with finish_reason 'error'")
        return response
