"""The one tolerant reader of JSON, for what small models write.

It reads each character once. json-repair is not used because it guesses where a string ends, and
so rewrites strings that hold a brace, such as `'a, }'`.
"""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

from coevo.core.text import encodable

MAX_DEPTH = 20

# Every alternative is possessive and may end at the end of the text, so none ever backtracks.
_TOKEN = re.compile(
    r"""
      (?P<skip> \s++ | (?://|\#)[^\n]*+ | /\*(?:[^*]|\*(?!/))*+(?:\*/)? )
    | (?P<mark> [{}\[\](),:`] )
    | "(?P<double> (?:[^"\\]|\\.)*+ )(?:"|\\?\Z)
    | '(?P<single> (?:[^'\\]|\\.)*+ )(?:'|\\?\Z)
    | (?P<word> (?:[^{}\[\](),:`"'\n\#/]|://[^\s,}\]]*+|/(?![/*]))++ )
    """,
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"(?:\\u[0-9a-fA-F]{4})++|\\[\\/\"'bfnrt]")
_NUMBER = re.compile(r"-?\d{1,40}(?P<real>(?:\.\d{1,40})?(?:[eE][-+]?\d{1,3})?)")
_LITERALS = {"true": True, "false": False, "null": None, "none": None}


def read_object(reply: str) -> dict[str, Any] | None:
    """The first JSON object in a reply, or None. It never raises.

    It takes prose and code fences around the object, comments, Python's literals and quotes,
    bare words, stray or missing commas, and a cut-off end. It adds no value that the reply lacks.
    """
    start = reply.find("{")
    if start < 0:
        return None
    root: dict[str, Any] = {}
    open_: list[Any] = [root]
    key: str | None = None
    for mark, value in _tokens(reply, start + 1):
        inside = open_[-1]
        if mark == "`" or (mark in ("}", "]", ")") and len(open_) == 1):
            break
        if mark in ("}", "]", ")"):
            open_.pop()
        elif mark == ":":
            continue
        elif not mark and isinstance(inside, dict) and key is None:
            key = str(value)
            continue
        elif mark != ",":
            if mark:
                value = {} if mark == "{" else []
                open_.append(value)
            if isinstance(inside, list):
                inside.append(value)
            elif key is not None:
                inside[key] = value
        if len(open_) > MAX_DEPTH:
            return None
        key = None
    return root


def _tokens(text: str, start: int) -> Iterator[tuple[str, Any]]:
    """A mark of punctuation and None, or no mark and a value."""
    for token in _TOKEN.finditer(text, start):
        match token.lastgroup:
            case "mark":
                yield token[0], None
            case "word":
                yield "", _word(token[0].strip())
            case "double" | "single" as quotes:
                yield "", encodable(_ESCAPE.sub(_unescape, token[quotes]))


def _word(word: str) -> Any:
    if (number := _NUMBER.fullmatch(word)) and math.isfinite(float(word)):
        return float(word) if number["real"] else int(word)
    return _LITERALS.get(word.lower(), encodable(word))


def _unescape(escape: re.Match[str]) -> str:
    return "'" if escape[0] == "\\'" else str(json.loads(f'"{escape[0]}"'))
