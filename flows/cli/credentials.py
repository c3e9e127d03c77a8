"""Keeping keys out of what a run stores: its config goes, in clear, to its folder and trackers."""

import os
import re
from collections.abc import Iterator, Mapping
from urllib.parse import quote, unquote

from coevo.core import UserError

_IN_ADDRESS = re.compile(r"(?<=://)[^/\s]+@")
_VARIABLE = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD|AUTH_STRING)$")
# Not `password` or `secret`: a game may be played for a made-up one.
_SETTING = re.compile(r"(api_?key|(access|auth|api|hf)_token|\.token)$", re.IGNORECASE)
# Shorter values are placeholders such as `EMPTY`, which other text holds by chance.
_MIN_LENGTH = 12


def refuse_credentials(config: Mapping[str, object]) -> None:
    keys = _keys()
    for name, text in _texts(config, ""):
        if _SETTING.search(name) or _IN_ADDRESS.search(text) or any(key in text for key in keys):
            raise UserError(
                f"{name[1:]}: this looks like a key or a password, and settings are saved in "
                "clear. Keep it in an environment variable that is read where it is needed."
            )


def without_credentials(text: str) -> str:
    for key in (*_in_queries(), *_keys()):
        text = text.replace(key, "[key]")
    return _IN_ADDRESS.sub("", text)


def _in_queries() -> Iterator[str]:
    """Of the trackers' addresses, as they are typed and as a library may spell them."""
    for name in ("MLFLOW_TRACKING_URI", "PREFECT_API_URL"):
        query = os.environ.get(name, "").partition("?")[2]
        values = (part.partition("=")[2] for part in query.split("&"))
        for text in filter(None, (query, *(value for value in values if len(value) >= 6))):
            yield from dict.fromkeys((text, unquote(text), quote(text), quote(text, safe="")))


def _keys() -> list[str]:
    found = (value.strip() for name, value in os.environ.items() if _VARIABLE.search(name))
    return [key for key in found if len(key) >= _MIN_LENGTH]


def _texts(value: object, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _texts(inner, f"{name}.{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from _texts(inner, name)
    elif isinstance(value, str) and value:
        yield name, value
