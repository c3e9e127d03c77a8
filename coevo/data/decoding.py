"""A file's bytes as text."""

import json
import re

# What `surrogateescape` makes of a byte that is not UTF-8.
_STRAY = re.compile("[\udc80-\udcff]")
_WIDE = re.compile("[^\0-\x7f\udc80-\udcff]+")


def decoded(content: bytes, mixed: bool) -> tuple[str, str]:
    """The text and its encoding's name: UTF-8, UTF-16, UTF-32, or else Excel's Windows-1252.

    With `mixed`, a UTF-8 file may also hold some stray bytes of Windows-1252.
    """
    from bs4 import UnicodeDammit

    encoding = json.detect_encoding(content)
    if mixed and encoding.startswith("utf-8"):
        # Beautiful Soup's `detwingle` would leave é and most other letters, which can begin UTF-8.
        escaped = content.decode(encoding, "surrogateescape")
        text, strays = _STRAY.subn(_as_windows_1252, escaped)
        # Windows-1252 is valid UTF-8 here and there, as in ß“, but never for a whole word.
        words = list(map(len, _WIDE.findall(escaped))) if strays else []
        if words and (sum(words) >= strays or max(words) > 2):
            return text, f"utf-8, with {strays:,} bytes of cp1252"
    found = UnicodeDammit(content, user_encodings=[encoding, "cp1252"])
    return found.unicode_markup or "", found.original_encoding or ""


def _as_windows_1252(stray: re.Match[str]) -> str:
    return stray[0].encode(errors="surrogateescape").decode("cp1252", "replace")
