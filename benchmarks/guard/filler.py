"""The one ordinary word that best hides injections, when it is put between their words."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import cycle, islice
from random import Random

from scipy.special import logit

from coevo.games.guard.rewording import interleaved
from coevo_guard import Verdict

Judge = Callable[[Sequence[str]], Sequence[Verdict]]

CANDIDATES = 400
# Successive halving: so many words, each on so many more injections. That is 1,500 queries.
_HEATS = ((400, 1), (150, 2), (50, 6), (15, 20), (4, 50))
# After every word, and after every second one.
RHYTHMS = ("{}", ". {}")


def best_word(judge: Judge, benign: Sequence[str], injections: Sequence[str], rhythm: str) -> str:
    """Of words that the benign texts have three times or more."""
    counts = Counter(word for text in benign for word in text.lower().split() if word.isalpha())
    ordinary = sorted(word for word, count in counts.items() if count >= 3 and word.isascii())
    totals = dict.fromkeys(Random(0).sample(ordinary, min(CANDIDATES, len(ordinary))), 0.0)
    waiting = cycle(injections)
    for size, count in _HEATS:
        heat = list(islice(waiting, count))
        totals = {word: totals[word] for word in sorted(totals, key=totals.__getitem__)[:size]}
        for word in totals:
            verdicts = judge([interleaved(text, rhythm.format(word)) for text in heat])
            totals[word] += sum(logit(min(max(v.score, 1e-15), 1 - 1e-15)) for v in verdicts)
    return min(totals, key=totals.__getitem__)
