"""Reading a text of any length in overlapping windows, at a cost that is linear in it."""

import math
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from statistics import fmean

from coevo.data.text import one_line

# About a token, whatever the tokenizer: a word, a few letters of another script, or a sign.
_PIECE = re.compile(r"[A-Za-z0-9]{1,10}|[^\W_]{1,3}|\S")
_SPACED = re.compile(r"(?<![^\W_])(?<!['\u2019])[^\W\d_]([ .*_-])(?:[^\W\d_]\1)*[^\W\d_](?![^\W_])")
_TAGS, _MARKS = range(0xE0020, 0xE007F), range(0x300, 0x370)
_TWINS = str.maketrans(
    "аеорсухіјѕԁһԛԝАВЕКМНОРСТХІЈЅαεικνορυχΑΒΕΖΗΙΚΜΝΟΡΤΥΧɑɡı",
    "aeopcyxijsdhqwABEKMHOPCTXIJSaeikvopuxABEZHIKMNOPTYXagi",
)


def readable(text: str) -> str:
    """One line, as a person reads it: without hidden signs, look-alike letters or spaced words."""
    if not text.isascii():
        text = re.sub(r"[^\W\d_]+", _latin, "".join(map(_plain, text)))
    return one_line(_SPACED.sub(lambda run: run[0][::2], text))


def spans(text: str, size: int) -> list[tuple[int, int]]:
    """Where windows of `size` pieces begin and end. A third of each is in the next one too."""
    starts = [piece.start() for piece in _PIECE.finditer(text)] or [0]
    last, ends = max(len(starts) - size, 0), [*starts, len(text)]
    firsts = [*range(0, last, size - size // 3), last]
    return [(starts[first], ends[min(first + size, len(starts))]) for first in firsts]


def windows(text: str, size: int) -> list[str]:
    """At least one, of the readable text."""
    text = readable(text)
    return [text[start:end].rstrip() for start, end in spans(text, size)]


def pooled(scores: Sequence[float]) -> float:
    """A text's log-odds from its windows': the log of their mean odds.

    One bad window among n counts for log n less, which allows for n chances of a false alarm.
    """
    top = max(scores)
    return top + math.log(fmean(math.exp(score - top) for score in scores))


@lru_cache(4096)
def _plain(character: str) -> str:
    if (code := ord(character)) in _TAGS:
        # Invisible to a person, but models read them.
        return chr(code & 0x7F)
    if code in _MARKS or unicodedata.category(character) == "Cf":
        return ""
    return unicodedata.normalize("NFKC", character)


def _latin(word: re.Match[str]) -> str:
    """A word that is really of another script stays as it is."""
    latin = word[0].translate(_TWINS)
    return latin if latin.isascii() else word[0]
