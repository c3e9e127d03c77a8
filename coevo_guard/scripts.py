"""Writing systems: those that a model's vocabulary has, and those that a text is written in."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache

LATIN = "latin"
# English vocabularies have up to 500 tokens of another script, mostly single letters.
# Multilingual ones have thousands of each script that they were trained on.
MIN_TOKENS = 1000
# Fewer letters of a script are a name or a formula, unless they are half of the text.
MIN_LETTERS = 20
# One ideograph or syllable says as much as this many letters.
_WIDE_LETTERS = 3
_RENAMED = {
    "cjk": "han",
    "ideographic": "han",
    "hiragana": "kana",
    "katakana": "kana",
    "modifier": LATIN,
}


def scripts_of_vocabulary(tokens: Iterable[str]) -> frozenset[str]:
    counts = Counter(
        script
        for token in tokens
        if not token.isascii()
        for script in set(map(_script, filter(str.isalpha, token)))
    )
    return frozenset({LATIN, *(script for script, count in counts.items() if count >= MIN_TOKENS)})


def letters_by_script(text: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    for letter, count in Counter(filter(str.isalpha, text)).items():
        is_wide = unicodedata.east_asian_width(letter) == "W"
        counts[_script(letter)] += count * (_WIDE_LETTERS if is_wide else 1)
    return counts


@cache
def all_scripts() -> frozenset[str]:
    return frozenset(map(_script, filter(str.isalpha, map(chr, range(0x20000)))))


@lru_cache(4096)
def _script(letter: str) -> str:
    """The first word of the letter's Unicode name."""
    name = re.split("[ -]", unicodedata.name(letter, "unknown").lower())[0]
    return _RENAMED.get(name, name)
