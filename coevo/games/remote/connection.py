"""OpenEnv's protocol, as a client.

OpenEnv's own client reconnects silently, to an environment that was never reset. This one says
when it has lost its place.
"""

import json
from collections.abc import Mapping
from contextlib import ExitStack
from functools import cache
from typing import Any

import httpx
from pydantic import BaseModel, ConfigDict, ValidationError
from websockets.exceptions import WebSocketException
from websockets.sync.client import ClientConnection, connect

from coevo.core import PassingFault
from coevo.core.redacting import redacted

MAX_ANSWER_BYTES = 2**24


class Answer(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    observation: dict[str, Any]
    reward: float | None = None
    done: bool = False


class Lost(Exception):
    """No answer came, or the server failed. What it did before that is unknown."""


class Rejected(Lost):
    """The server found an action invalid."""


class Raised(Lost):
    """The environment raised, which may be its way to refuse a move."""


class Connection:
    """`at` holds the messages since the last reset, which say where the server's episode is."""

    def __init__(self, url: str) -> None:
        self._url = f"ws{url.removeprefix('http')}/ws"
        self._socket: ClientConnection | None = None
        self._open = ExitStack()
        self.at: tuple[str, ...] = ()

    def send(self, message: str, timeout: float) -> Answer:
        """Send a reset or a step, as `write_message` writes it."""
        before, self.at = self.at, ()
        try:
            self._socket = self._socket or self._open.enter_context(
                connect(self._url, open_timeout=timeout, close_timeout=1, max_size=MAX_ANSWER_BYTES)
            )
            self._socket.send(message)
            reply = json.loads(self._socket.recv(timeout))
        except (OSError, WebSocketException, ValueError, RecursionError) as error:
            # A late answer on this socket would be taken for that of the next message.
            self.close()
            raise Lost(redacted(f"{type(error).__name__}: {error}")) from error
        answer = _read(reply)
        self.at = (message,) if json.loads(message)["type"] == "reset" else (*before, message)
        return answer

    def close(self) -> None:
        self._open.close()
        self._socket, self.at = None, ()


@cache
def connection_to(url: str) -> Connection:
    """One connection for the whole process, since most servers allow one client."""
    return Connection(url)


def write_message(kind: str, data: Mapping[str, Any]) -> str:
    return json.dumps({"type": kind, "data": data})


def fetch(url: str, path: str, timeout: float) -> Any:
    """The JSON at a path, or None where the server has none."""
    try:
        response = httpx.get(url + path, timeout=timeout)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise PassingFault(
            f"env.url: no server answers at {url} ({error}); start it, or correct the address"
        ) from error
    try:
        return response.json() if response.is_success else None
    except (ValueError, RecursionError):
        return None


def _read(reply: Any) -> Answer:
    match reply:
        case {"type": "observation", "data": data}:
            try:
                return Answer.model_validate(data)
            except ValidationError as error:
                problem = error.errors()[0]
                raise Lost(f"in its answer, {problem['loc']}: {problem['msg']}") from error
        case {"type": "error", "data": {"message": message} as data}:
            kind = {"VALIDATION_ERROR": Rejected, "EXECUTION_ERROR": Raised}.get(
                str(data.get("code")), Lost
            )
            raise kind(redacted(f"the server says: {message}"))
    raise Lost("its answer is not OpenEnv's")
