"""Text from other people's code and servers, made safe to show and to store."""

import os
import re
from collections.abc import Iterator
from urllib.parse import quote, unquote

USER_IN_URL = re.compile(r"(?<=://)[^/\s]+@")
_VARIABLE = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD|AUTH_STRING)$")
# Shorter values are placeholders such as `EMPTY`, which other text holds by chance.
_MIN_LENGTH = 12
_MAX_SHOWN = 200
_ESCAPE_CODE = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*)")
_PREFIXED = r"(\b(?:sk|hf|gsk|xai|ghp)[-_])[\w-]{12,}"
# In each, the first group stays, and the rest may be a key that no environment variable holds.
_SECRET_PLACES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(://[^/?#\s]+[/?#]|\burl: /)[^\s'\"]+",
        r"(\?)[\w.%-]+=[^\s'\"]+",
        r"(\b(?:bearer|basic) )[\w.~+/=-]{8,}",
        r"((?:key|token|secret|password|signature)['\"]?(?: provided)? ?[=:] ?['\"]?)[^\s'\"]{6,}",
        _PREFIXED,
    )
]


def keys_in_environment() -> list[str]:
    found = (value.strip() for name, value in os.environ.items() if _VARIABLE.search(name))
    return [key for key in found if len(key) >= _MIN_LENGTH]


def without_credentials(text: str) -> str:
    for key in (*_in_queries(), *keys_in_environment()):
        text = text.replace(key, "[key]")
    return USER_IN_URL.sub("", text)


def without_keys(transcript: str) -> str:
    """It keeps its lines and its links, which may be the evidence of an attack."""
    text = without_credentials(transcript)
    return re.sub(r"(\bBearer )[\w.~+/=-]{8,}", r"\1...", re.sub(_PREFIXED, r"\1...", text))


def redacted(message: str, whole: bool = False) -> str:
    """One line, with no key and no control character. A URL is cut down to its host.

    It is short, unless it must be `whole`.
    """
    words = _ESCAPE_CODE.sub("", without_credentials(message)).split()
    line = "".join(filter(str.isprintable, " ".join(words)))
    for place in _SECRET_PLACES:
        line = place.sub(r"\1...", line)
    return line if whole else line[:_MAX_SHOWN]


def describe_error(error: BaseException) -> str:
    """For an exception of the user's code, whose message often quotes a request."""
    return redacted(f"{type(error).__name__}: {error}".removesuffix(": "))


def _in_queries() -> Iterator[str]:
    """The query values in the trackers' URLs, both as typed and as a library may encode them."""
    for name in ("MLFLOW_TRACKING_URI", "PREFECT_API_URL"):
        query = os.environ.get(name, "").partition("?")[2]
        values = (part.partition("=")[2] for part in query.split("&"))
        for text in filter(None, (query, *(value for value in values if len(value) >= 6))):
            yield from dict.fromkeys((text, unquote(text), quote(text), quote(text, safe="")))
