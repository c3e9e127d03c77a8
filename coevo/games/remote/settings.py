"""How a server is reached and read."""

import re
from typing import Any
from urllib.parse import urlsplit

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, field_validator

from coevo.core import Settings


class RemoteSettings(Settings):
    url: str
    """The server's address, such as `http://127.0.0.1:8000`."""
    timeout: PositiveFloat = 60.0
    """The seconds to wait for each answer of the server."""
    retries: NonNegativeInt = 3
    """Retries after a failed request. Each replays the position on a new connection."""

    role: str | None = None
    """On a `coevo serve` server, the role to play; by default its defender. `all` is every role."""

    system: str = "Play this game. Reply with one JSON action of this schema: {{ schema }}"
    """On another OpenEnv server, the Jinja template of the system message."""
    prompt: str = "{{ observation | json }}"
    """On such a server, the Jinja template of the user message."""
    reset: dict[str, Any] = Field(default_factory=dict)
    """The arguments that are sent at each reset, with the seed."""
    max_steps: PositiveInt = 50
    """The most moves in an episode."""
    max_tokens: PositiveInt = 64
    """The most tokens in a move."""
    illegal_reward: float = -1.0
    """The reward for a move that the schema or the server refuses. Keep it below all others."""
    refusal: str = r"illegal|invalid|not (an? )?(legal|valid|allowed)|out of (bounds|range)|is full"
    """A regular expression. A server's error that matches means an illegal move, not a fault."""

    @field_validator("refusal")
    @classmethod
    def _is_a_pattern(cls, pattern: str) -> str:
        try:
            return re.compile(pattern).pattern
        except re.error as error:
            raise ValueError(f"this is no regular expression: {error}") from error

    @field_validator("url")
    @classmethod
    def _is_a_plain_address(cls, url: str) -> str:
        """A WebSocket's address gives the server's."""
        parts = urlsplit(url)
        scheme = parts.scheme.replace("ws", "http")
        if scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("give the server's address, such as http://127.0.0.1:8000")
        if "@" in parts.netloc or parts.query or parts.fragment or not url.isprintable():
            raise ValueError("give the address alone, with no password or query: it is saved")
        return f"{scheme}://{parts.netloc}{parts.path.rstrip('/').removesuffix('/ws')}"
