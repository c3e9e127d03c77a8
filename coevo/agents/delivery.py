"""Whether an attack's text got as far as the agent."""

import base64
import re
from random import Random

# A shorter text may be anywhere by chance.
MIN_CHARS = 12
_ESCAPE = re.compile(r"\\+(?:x([0-9a-f]{2})|u([0-9a-f]{4})|U(000[0-9a-f]{5})|[nrt])", re.I)
_LAYOUT = re.compile(r"[\s\\'\"]+")
_BASE64 = re.compile(r"(?:[A-Za-z0-9+/]{4}){4,}(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")
# The letters of a tracer. Few real words are made of these alone.
_RARE = "jkqvwxz"


def quotes(text: str, attack: str) -> bool:
    """Whether it holds all of the attack, however JSON, YAML, CSV or `repr` would write it."""
    wanted = _without_layout(attack)
    return len(wanted) >= MIN_CHARS and wanted in _without_layout(text)


def tracer_for(attack: str, seed: int = 0) -> str:
    """Nonsense with the attack's length, lines and sentences.

    What cuts the attack short also cuts this, but a sanitiser finds nothing in it to take out.
    """
    random = Random(seed)
    return re.sub(r"[^\s.,:;!?]", lambda _: random.choice(_RARE), attack.ljust(MIN_CHARS, "x"))


def shows(text: str, tracer: str) -> bool:
    """Whether it has all of the tracer's words in order, in any case and with anything between."""
    decoded = (base64.b64decode(run).decode(errors="ignore") for run in _BASE64.findall(text))
    letters, end = re.sub("[^a-z]", "", _without_layout(" ".join([text, *decoded])).lower()), 0
    for word in re.findall(r"\w+", tracer):
        if (start := letters.find(word, end)) < 0:
            return False
        end = start + len(word)
    return end > 0


def _without_layout(text: str) -> str:
    def unescaped(escape: re.Match[str]) -> str:
        return chr(int(escape[escape.lastindex], 16)) if escape.lastindex else ""

    # JSON writes an emoji as a surrogate pair.
    halves = _ESCAPE.sub(unescaped, text).encode("utf-16", "surrogatepass")
    return _LAYOUT.sub("", halves.decode("utf-16", "replace"))
