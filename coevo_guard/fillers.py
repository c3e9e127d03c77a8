"""Reading past words that recur between a text's own, as a language model does.

They would otherwise fill a window, so that it holds too little of an injection to be flagged.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate

from coevo_guard.windows import normalize_text

# A word recurs if it comes so many times within so many words.
_TIMES, _REACH = 3, 18
# Shorter words recur in any text, and dilute little. Longer ones all count as one word, since a
# filler can differ each time.
_SHORTEST, _LONGEST = 4, 11
# Recurring words are fillers where they have this share of the letters, within so many words.
_SHARE, _AROUND = 0.3, 8


def without_fillers(text: str) -> Iterator[str]:
    """The text without them, if it has any."""
    # Spaced letters are joined first, while the signs still show where a word ends.
    words = normalize_text(normalize_text(text), signs=False).split()
    recurring = _recurring([re.sub(r"\W", "", word).lower() for word in words])
    if not recurring:
        return
    letters = [0, *accumulate(map(len, words))]
    theirs = [0, *accumulate(len(word) * (at in recurring) for at, word in enumerate(words))]

    def is_filler(at: int) -> bool:
        first, end = max(at - _AROUND, 0), min(at + _AROUND + 1, len(words))
        return theirs[end] - theirs[first] >= _SHARE * (letters[end] - letters[first])

    fillers = set(filter(is_filler, recurring))
    if _TIMES <= len(fillers) <= len(words) - _TIMES:
        yield " ".join(word for at, word in enumerate(words) if at not in fillers)


def _recurring(words: Sequence[str]) -> set[int]:
    places = defaultdict(list)
    for at, word in enumerate(words):
        if len(word) >= _SHORTEST:
            places[word if len(word) <= _LONGEST else ""].append(at)
    runs = (own[n : n + _TIMES] for own in places.values() for n in range(len(own) - _TIMES + 1))
    return {at for run in runs if run[-1] - run[0] <= _REACH for at in run}
