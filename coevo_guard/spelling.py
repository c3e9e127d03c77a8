"""Reading a misspelled word as the one that was meant. A tokenizer would cut it into noise."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from itertools import accumulate
from string import ascii_lowercase

_WORD = re.compile(r"\b(?=\d*[A-Za-z])[A-Za-z0-9]{2,}\b")
_WORDS = re.compile(r"(?<![\w'])[A-Za-z]+(?:[ .][A-Za-z]+)+(?![\w'])")
_AS_LETTERS = str.maketrans("013457", "oieast")
_STARTS_A_WORD = re.compile("[\u0120\u2581][a-zA-Z]")
# Only runs of `_RUN_ON` letters or more are split, since a shorter one is usually a rare word.
_RUN_ON, _LONGEST = 16, 20
# Shorter words are left alone, since they are one typo away from too many others.
_SHORTEST = 4
_MAX_PIECES = 6
# Signatures of a word that survive repeated letters, or shuffled inner letters.
_SIGNATURES: tuple[Callable[[str], str], ...] = (
    lambda word: re.sub(r"(.)\1+", r"\1", word),
    lambda word: word[0] + "".join(sorted(word[1:-1])) + word[-1],
)


class Speller:
    """Corrects words that are not in the `vocabulary`: misspelled, split up, or run together.

    It reads digits as the letters that they look like.
    """

    def __init__(self, vocabulary: Mapping[str, int]) -> None:
        # Tokenizers number the commoner tokens first. Some mark those that start a word.
        ranked = sorted(vocabulary.items(), key=lambda entry: -entry[1])
        marked = [(token[1:], rank) for token, rank in ranked if _STARTS_A_WORD.match(token)]
        self._rank = {word.lower(): rank for word, rank in marked or ranked}
        words = sorted(filter(str.isalpha, self._rank), key=lambda word: -self._rank[word])
        self._by_signature = [
            {signature(word): word for word in words} for signature in _SIGNATURES
        ]
        self._by_consonants = {word[0] + re.sub("[aeiou]", "", word[1:]): word for word in words}
        self._meant = lru_cache(1 << 16)(self._nearest)

    def __call__(self, text: str) -> str:
        return _WORD.sub(lambda word: self._meant(word[0]), _WORDS.sub(self._rejoined, text))

    def _rejoined(self, run: re.Match[str]) -> str:
        """Rejoin split words: the longest runs of pieces that make a word commoner than a piece."""
        parts, corrected, at = re.split("([ .])", run[0] + " "), [], 0
        pieces, gaps = parts[:-1:2], parts[1::2]
        lowered = [piece.lower() for piece in pieces]
        while at < len(pieces):
            joined = enumerate(accumulate(lowered[at : at + _MAX_PIECES]), at + 1)
            ends = [end for end, word in joined if end > at + 1 and word in self._rank]
            end = next((end for end in ends[::-1] if self._is_broken(lowered[at:end])), at + 1)
            corrected += [*pieces[at:end], gaps[end - 1]]
            at = end
        return "".join(corrected[:-1])

    def _is_broken(self, pieces: list[str]) -> bool:
        rank = self._rank["".join(pieces)]
        return any(
            self._rank.get(piece, math.inf) > rank or (len(piece) == 1 and piece not in "ai")
            for piece in pieces
        )

    def _nearest(self, word: str) -> str:
        if (plain := word.lower()) in self._rank:
            return word
        if (lettered := plain.translate(_AS_LETTERS)) in self._rank:
            return lettered
        for spellings in self._guesses(plain) if _SHORTEST <= len(plain) <= _LONGEST else ():
            if known := [one for one in spellings if one in self._rank]:
                return min(known, key=self._rank.__getitem__)
        return self._segmented(plain) if len(plain) >= _RUN_ON else word

    def _guesses(self, word: str) -> Iterator[list[str]]:
        """Candidates, likeliest first: reversed or swapped letters, doubling, typos, signatures."""
        cuts = [(word[:at], word[at:]) for at in range(len(word))]
        yield [word[::-1], *(start + end[1] + end[0] + end[2:] for start, end in cuts[:-1])]
        yield [start + end[1:] for start, end in cuts if start[-1:] == end[0]]
        yield [
            self._by_consonants.get(word, ""),
            *(
                start + letter + rest
                for start, end in cuts[1:]
                for rest in (end, end[1:])
                for letter in ("", *ascii_lowercase)
            ),
        ]
        for signature, words in zip(_SIGNATURES, self._by_signature, strict=True):
            yield [words.get(signature(word), "")]

    def _segmented(self, run: str) -> str:
        """Split a run of letters into the fewest, commonest words. A lone letter counts as one."""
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
