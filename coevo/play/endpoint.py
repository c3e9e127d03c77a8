"""Where a model is served over HTTP. Importing this loads no client."""

import os
from urllib.parse import urlsplit

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, field_validator

from coevo.core import Settings

OPENAI_KEY_ENV = "OPENAI_API_KEY"
_OPENAI_URL = "https://api.openai.com/v1"


def is_openai(url: str) -> bool:
    """Whether the `OPENAI_*` variables are meant for it. `OPENAI_BASE_URL` names their provider."""
    provider = os.environ.get("OPENAI_BASE_URL") or _OPENAI_URL
    return urlsplit(url.lower())[:2] == urlsplit(provider.lower())[:2]


def key_variable(url: str, key_env: str | None) -> str | None:
    """The environment variable whose value is sent to `url`, if there is one."""
    return key_env or (OPENAI_KEY_ENV if is_openai(url) else None)


class Endpoint(Settings):
    """An OpenAI-compatible server."""

    url: str
    """The API's address, up to `/v1`. It is saved, so a password or a query is refused."""
    model: str = Field(min_length=1)
    """The model's name, as the server knows it."""
    key_env: str | None = Field(default=None, pattern=r"^[A-Z_][A-Z0-9_]*$")
    """The environment variable that holds the key. Without it, only OpenAI gets its usual one."""
    max_tokens: PositiveInt = 256
    """The most tokens in a reply. A reasoning model needs more."""
    timeout: PositiveFloat = 60.0
    """The seconds allowed for one whole request."""
    retries: NonNegativeInt = 3
    """Retries after a time-out, a lost connection, a garbled answer or HTTP 408, 409, 429, 5xx."""
    max_wait: PositiveFloat = 60.0
    """The longest pause between tries. If `Retry-After` asks for more, the request fails."""
    concurrency: PositiveInt = 4
    """The most requests in flight at once."""

    @field_validator("url")
    @classmethod
    def _is_a_plain_address(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("give the API's address, such as http://localhost:11434/v1")
        if "@" in parts.netloc or parts.query or parts.fragment or not url.isprintable():
            raise ValueError("give the address alone; it is saved, so a key belongs in key_env")
        return url.rstrip("/").removesuffix("/chat/completions")


# How a server is reached does not decide a run's result, so these may change when it resumes.
CONNECTION = frozenset(Endpoint.model_fields) - {"model", "max_tokens"}
