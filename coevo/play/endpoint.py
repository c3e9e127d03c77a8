"""Where a model is served over HTTP. Importing this loads no client."""

from urllib.parse import urlsplit

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, field_validator

from coevo.core import Settings

USUAL_KEY_ENV = "OPENAI_API_KEY"


class Endpoint(Settings):
    """An OpenAI-compatible server."""

    url: str
    """The API's address, up to `/v1`. It is saved, so a password or a query is refused."""
    model: str = Field(min_length=1)
    """The name that the server knows."""
    key_env: str = Field(default=USUAL_KEY_ENV, pattern=r"^[A-Z_][A-Z0-9_]*$")
    """The environment variable that holds the key. Only the default may be unset."""
    max_tokens: PositiveInt = 256
    """Of a reply. A reasoning model needs more."""
    timeout: PositiveFloat = 60.0
    """Seconds for one whole try."""
    retries: NonNegativeInt = 3
    """After a time-out, a broken connection, a garbled answer, or HTTP 408, 409, 429 or 5xx."""
    max_wait: PositiveFloat = 60.0
    """The longest pause between tries. If `Retry-After` asks for more, the request fails."""
    concurrency: PositiveInt = 4
    """Requests in flight."""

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
