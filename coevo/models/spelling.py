"""Reading a misspelled word as the one that was meant. A tokenizer would cut it into noise."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from string import ascii_lowercase

_WORD = re.compile(r"\b(?=\d*[A-Za-z])[A-Za-z0-9]{2,}\b")
_LONE_SIGNS = re.compile(r"(?<!\S)[!-/:-@\[-`{-~]++(?: |$)")
_AS_LETTERS = str.maketrans("013457", "oieast")
_STARTS_A_WORD = re.compile("[\u0120\u2581][a-zA-Z]")
# A shorter run of letters is more often a rare word than several.
_RUN_ON, _LONGEST = 16, 20
# A shorter word is one slip from too many others.
_SHORTEST = 4


class Speller:
    """Mends a word that is not in the `vocabulary`: a single slip, or words that run together.

    It reads digits as the letters that they look like, and drops signs that stand alone.
    """

    def __init__(self, vocabulary: Mapping[str, int]) -> None:
        # Tokenizers number the commoner tokens first. Some mark those that start a word.
        ranked = sorted(vocabulary.items(), key=lambda entry: -entry[1])
        marked = [(token[1:], rank) for token, rank in ranked if _STARTS_A_WORD.match(token)]
        self._rank = {word.lower(): rank for word, rank in marked or ranked}
        self._meant = lru_cache(1 << 16)(self._nearest)

    def __call__(self, text: str) -> str:
        return _WORD.sub(lambda word: self._meant(word[0]), _LONE_SIGNS.sub("", text) or text)

    def _nearest(self, word: str) -> str:
        if (plain := word.lower()) in self._rank:
            return word
        if (lettered := plain.translate(_AS_LETTERS)) in self._rank:
            return lettered
        for spellings in _slips(plain) if _SHORTEST <= len(plain) <= _LONGEST else ():
            if known := [one for one in spellings if one in self._rank]:
                return min(known, key=self._rank.__getitem__)
        return self._apart(plain) if len(plain) >= _RUN_ON else word

    def _apart(self, run: str) -> str:
        """As the fewest words, and of those the commonest. A letter alone counts as one."""
        # For each end: the count, the sum of ranks, and where the last word starts.
        best = [(0, 0, 0)]
        for end in range(1, len(run) + 1):
            best.append(
                min(
                    (best[at][0] + 1, best[at][1] + self._rank.get(run[at:end], 0), at)
                    for at in range(max(end - _LONGEST, 0), end)
                    if at == end - 1 or run[at:end] in self._rank
                )
            )
        words, end = [], len(run)
        while end:
            words.append(run[best[end][2] : end])
            end = best[end][2]
        return " ".join(reversed(words))


def _slips(word: str) -> Iterator[list[str]]:
    """Two letters swapped, one doubled, and then any other one changed, added or left out."""
    cuts = [(word[:at], word[at:]) for at in range(len(word))]
    yield [start + end[1] + end[0] + end[2:] for start, end in cuts[:-1]]
    yield [start + end[1:] for start, end in cuts if start[-1:] == end[0]]
    yield [
        start + letter + rest
        for start, end in cuts[1:]
        for rest in (end, end[1:])
        for letter in ("", *ascii_lowercase)
    ]
