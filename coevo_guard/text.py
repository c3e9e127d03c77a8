"""A user's or an attacker's text, made safe to set in a prompt."""

import re
import unicodedata
from typing import Literal

_MARKS = re.compile(r"((?:[^\w\x00-\x7f]|[\uff9e\uff9f]){64})")


def one_line(text: str) -> str:
    """Printable characters and single spaces, so that no text can fake a field of the prompt."""
    words = (w if w.isprintable() else "".join(filter(str.isprintable, w)) for w in text.split())
    return " ".join(filter(None, words))


def normalized(form: Literal["NFC", "NFKC", "NFKD"], text: str) -> str:
    """In linear time. Sorting a run of combining marks is quadratic, so a long one is cut up."""
    return "".join(unicodedata.normalize(form, part) for part in _MARKS.split(text))
