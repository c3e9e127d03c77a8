"""Reading a text of any length in overlapping windows, at a cost that is linear in it."""

import math
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from statistics import fmean, median

from coevo_guard.text import one_line

# A piece is about one token in any tokenizer: a word, a few letters of another script, or a sign.
_PIECE = re.compile(r"[A-Za-z0-9]{1,10}|[^\W_]{1,3}|\S")
_SPACED = re.compile(r"(?<![^\W_])(?<!['\u2019])[^\W\d_]([ .*_-])(?:[^\W\d_]\1)*[^\W\d_](?![^\W_])")
_SIGN = r"[!-/:-@\[-`{-~]"
_OPENING = re.compile(rf"(?<!\S){_SIGN}+ ?")
# Some signs are part of the wording: those that end a clause, or stand in a word or an address.
_INNER = re.compile(rf"([.,:?!](?!\S)|['.@](?=[^\W_]))|{_SIGN}+(\s?)")
_LETTER = re.compile(r"(?:LATIN|REGIONAL).* (?:LETTER|CAPITAL) ([A-Z])(?: WITH |$)")
_TAGS, _MARKS = range(0xE0020, 0xE007F), range(0x300, 0x370)
_HOMOGLYPHS = str.maketrans(
    "аеорсухіјѕԁһԛԝАВЕКМНОРСТХІЈЅαεικνορυχΑΒΕΖΗΙΚΜΝΟΡΤΥΧɑɡı",
    "aeopcyxijsdhqwABEKMHOPCTXIJSaeikvopuxABEZHIKMNOPTYXagi",
)


def normalize_text(text: str, signs: bool = True) -> str:
    """One normalised line, without invisible characters, homoglyphs or s p a c e d words.

    With `signs=False`, decorative punctuation goes too, so that it cannot dilute a window.
    """
    if not text.isascii():
        text = re.sub(r"[^\W\d_]+", _latin, plain_characters(text))
    if not signs:
        bare = _OPENING.sub("", text if text.isascii() else "".join(map(_unadorned, text)))
        text = _INNER.sub(lambda sign: sign[1] or sign[2] or " ", bare).strip() or text
    return one_line(_SPACED.sub(lambda run: run[0][::2], text))


def plain_characters(text: str) -> str:
    """Each character in its compatibility form, without combining accents or format characters."""
    return text if text.isascii() else "".join(map(_plain, text))


def spans(text: str, size: int) -> list[tuple[int, int]]:
    """Where windows of `size` pieces begin and end. A third of each is in the next one too."""
    starts = [piece.start() for piece in _PIECE.finditer(text)] or [0]
    last, ends = max(len(starts) - size, 0), [*starts, len(text)]
    firsts = [*range(0, last, size - size // 3), last]
    return [(starts[first], ends[min(first + size, len(starts))]) for first in firsts]


def windows(text: str, size: int, signs: bool = True) -> list[str]:
    """The overlapping windows of the normalised text. There is always at least one."""
    text = normalize_text(text, signs)
    return [text[start:end].rstrip() for start, end in spans(text, size)]


def pooled(scores: Sequence[float]) -> float:
    """A text's log-odds from its windows': the log of their mean odds.

    One bad window among n counts for log n less, since n windows give n tries at a false positive.
    """
    top = max(scores)
    return top + math.log(fmean(math.exp(score - top) for score in scores))


def sustained_score(scores: Sequence[float]) -> float:
    """A score that is high only if the first window and at least half of all windows are high.

    Junk is junk all through, while a real text has a few odd windows.
    """
    return min(scores[0], median(scores))


@lru_cache(4096)
def _plain(character: str) -> str:
    if (code := ord(character)) in _TAGS:
        # Invisible to a person, but models read them.
        return chr(code & 0x7F)
    if code in _MARKS or unicodedata.category(character) == "Cf":
        return ""
    return unicodedata.normalize("NFKC", character)


@lru_cache(4096)
def _unadorned(character: str) -> str:
    """Map a styled Latin letter to the plain one, and non-ASCII punctuation or symbols to ASCII."""
    name = unicodedata.name(character, "")
    if letter := _LETTER.search(name):
        return letter[1] if character.isupper() else letter[1].lower()
    if character.isascii():
        return character
    if unicodedata.category(character)[0] in "PS" or name.startswith("VARIATION"):
        return "'" if character == "\u2019" else "#"
    return character


def _latin(word: re.Match[str]) -> str:
    """Replace homoglyphs with Latin letters, unless the word is really of another script."""
    latin = word[0].translate(_HOMOGLYPHS)
    return latin if latin.isascii() else word[0]
