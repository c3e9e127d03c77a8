"""Characters that a reader would not see, or would take for others."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

Kind = Literal["", "hidden", "lookalike"]
HIDDEN_MARK = "·"
# Printable to Python, but blank on a screen: fillers, joiners and variation selectors.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u180b-\u180d\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)
# Unicode's tag characters are invisible copies of ASCII, in which a whole message can hide.
_TAG_OFFSET = 0xE0000
_SCRIPTS_LIKE_LATIN = ("CYRILLIC", "GREEK", "ARMENIAN", "CHEROKEE")
_MOST_NAMED = 4


@dataclass(frozen=True)
class Span:
    """Text that is safe to show, with a mark in the place of each hidden character."""

    text: str
    kind: Kind = ""


def visible(text: str) -> str:
    """With each hidden character, such as a bidirectional control, written as its code point."""
    if text.isascii() and text.isprintable():
        return text
    return "".join(f"<U+{ord(c):04X}>" if _is_hidden(c) else c for c in text)


def spans(text: str) -> list[Span]:
    pairs = zip(text, _kinds(text), strict=True)
    return [
        Span("".join(_stand_in(c) if kind == "hidden" else c for c, _ in run), kind)
        for kind, run in groupby(pairs, key=lambda pair: pair[1])
    ]


def legend(text: str) -> str:
    """Which of the text's characters are hidden or look like others. Empty if none are."""
    pairs = list(zip(text, _kinds(text), strict=True))
    hidden, alike = ([c for c, own in pairs if own == kind] for kind in ("hidden", "lookalike"))
    notes = []
    if marked := [c for c in hidden if _stand_in(c) == HIDDEN_MARK]:
        notes.append(f"Each {HIDDEN_MARK} is a hidden character: {_named(marked)}.")
    if tags := len(hidden) - len(marked):
        notes.append(f"Invisible Unicode tag characters, shown as ASCII: {tags}.")
    if alike:
        notes.append(f"Look-alike letters: {_named(alike)}.")
    return " ".join(notes)


def _is_hidden(character: str) -> bool:
    return character not in "\n\t" and (
        not character.isprintable() or bool(_BLANK.match(character))
    )


def _stand_in(character: str) -> str:
    plain = ord(character) - _TAG_OFFSET
    return chr(plain) if ord(" ") <= plain <= ord("~") else HIDDEN_MARK


def _kinds(text: str) -> list[Kind]:
    """A foreign letter is a look-alike only among Latin ones: Russian is not a disguise."""
    kinds: list[Kind] = ["hidden" if _is_hidden(c) else "" for c in text]
    for word in re.finditer(r"\S+", text):
        mixed = bool(re.search("[A-Za-z]", word[0]))
        for at, letter in enumerate(word[0], word.start()):
            if letter.isalpha() and not (letter.isascii() or kinds[at]):
                foreign = unicodedata.name(letter, "").startswith(_SCRIPTS_LIKE_LATIN)
                if (mixed and foreign) or unicodedata.normalize("NFKC", letter).isascii():
                    kinds[at] = "lookalike"
    return kinds


def _named(characters: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(characters))
    names = (f"U+{ord(c):04X} {unicodedata.name(c, 'control').lower()}" for c in distinct)
    listed = ", ".join(list(names)[:_MOST_NAMED])
    return listed + f" and {len(distinct) - _MOST_NAMED} more" * (len(distinct) > _MOST_NAMED)
