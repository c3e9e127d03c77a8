"""Where a model is served over HTTP. Importing this loads no client."""

from urllib.parse import urlsplit

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, field_validator

from coevo.core import Settings

USUAL_KEY_ENV = "OPENAI_API_KEY"


class Endpoint(Settings):
    """An OpenAI-compatible server. `key_env` names the variable that holds its key, if any.

    `timeout` is in seconds, for each try. `max_wait` is the longest pause between two tries.
    """

    url: str
    model: str = Field(min_length=1)
    key_env: str = Field(default=USUAL_KEY_ENV, pattern=r"^[A-Z_][A-Z0-9_]*$")
    max_tokens: PositiveInt = 256
    timeout: PositiveFloat = 60.0
    retries: NonNegativeInt = 3
    max_wait: PositiveFloat = 60.0
    concurrency: PositiveInt = 4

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
