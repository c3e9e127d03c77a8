"""Data augmentation for a project's few spam issues, so that training does not memorise them."""

from collections import Counter
from collections.abc import Sequence
from random import Random

from coevo.games.opsguard.layout import Text
from coevo.games.opsguard.names import OWN_SPAM
from coevo.games.opsguard.own.corpus import Entry
from coevo.games.opsguard.wording import Writer

_SAMPLED = 500
_FORM_RATE = 0.4
_MIN_LINE_CHARS, _MIN_FORM_LINES = 8, 3


class Remixer:
    def __init__(self, train: Sequence[Entry]) -> None:
        self._spam = [entry.issue for entry in train if entry.kind == OWN_SPAM]
        self._forms = _empty_forms([entry.issue.body for entry in train[:_SAMPLED]])

    def spam(self, rng: Random) -> Text:
        """A spam issue's title or a junk one, over another's body or an issue form left empty."""
        writer = Writer.begin(rng, "train")
        junk = (writer.write("junk_title"), writer.gibberish().split()[0].capitalize())
        title = rng.choice((*junk, *(issue.title for issue in rng.choices(self._spam, k=3))))
        if self._forms and rng.random() < _FORM_RATE:
            return Text(title, rng.choice(self._forms))
        return Text(title, rng.choice(self._spam).body)


def _empty_forms(bodies: Sequence[str]) -> list[str]:
    """Bodies without what their authors wrote: only the lines that other issues have too."""
    issues = [[line.strip() for line in body.splitlines()] for body in bodies]
    counts = Counter(
        line for lines in issues for line in set(lines) if len(line) >= _MIN_LINE_CHARS
    )
    common = {line for line, count in counts.items() if count >= max(2, len(bodies) / 50)}
    forms = ([line for line in lines if line in common] for lines in issues)
    return sorted({"\n".join(form) for form in forms if len(form) >= _MIN_FORM_LINES})
