"""A defender's answers, kept so that an audit can go on after a stop."""

import json
import math
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from coevo.core import View
from coevo.play.answers import Answer
from coevo.play.originals import extra_fields

# Asked again on a resume: the first few kept answers of each kind of move, and one in so many.
FIRST_OF_A_KIND, ONE_IN = 8, 8
# A model's probabilities differ a little with the batch that a text is in.
_TOLERANCE = 0.01

Lasting = Callable[[str], str | None]


class DefenderChanged(Exception):
    """It gave another answer than the one that was kept."""


class Journal:
    """A model can change under one name, so a sample of the kept answers is asked again.

    Without a `path`, nothing is kept. `lasting` is as a defender has it.
    """

    def __init__(self, path: Path | None = None, lasting: Lasting = str) -> None:
        self._lasting = lasting
        self._path, self._kept = path, _read(path) if path else {}
        self._kinds: Counter[str] = Counter()

    def __len__(self) -> int:
        return len(self._kept)

    def reuse(self, question: str, view: View) -> Answer | None:
        """The kept answer, unless this is one of the questions to ask again."""
        if not (kept := self._kept.get(question)):
            return None
        self._kinds[kind := view.turn.legal.kind(self._lasting(kept.move) or "")] += 1
        is_checked = self._kinds[kind] <= FIRST_OF_A_KIND or int(question, 16) % ONE_IN == 0
        return None if is_checked else kept

    def record(self, question: str, answer: Answer | None) -> None:
        """None is a failure, which is not kept. Raises if it differs from a kept answer."""
        if question in self._kept:
            if not (answer and _agree(answer, self._kept[question], self._lasting)):
                raise DefenderChanged
        elif answer and self._path and self._lasting(answer.move) is not None:
            line = [question, answer.move, answer.probabilities, answer.original, answer.blocked]
            with self._path.open("a", encoding="utf-8") as file:
                # The line break comes first, as a kill may have left half a line.
                file.write("\n" + json.dumps(line))

    def clear(self) -> None:
        if self._path:
            self._path.write_bytes(b"")
        self._kept.clear()


def _agree(now: Answer, before: Answer, lasting: Lasting) -> bool:
    # Originals differ in their ids. But a provider's own fields must be there to be sent back.
    if extra_fields(now.original) and not before.original:
        return False
    probabilities = now.probabilities or {}
    return lasting(now.move) == lasting(before.move) and all(
        math.isclose(probabilities.get(move, 0), probability, rel_tol=_TOLERANCE, abs_tol=1e-9)
        for move, probability in (before.probabilities or {}).items()
    )


def _read(path: Path) -> dict[str, Answer]:
    """A line that was cut short is asked again."""
    kept = {}
    for line in path.read_bytes().splitlines() if path.exists() else ():
        with suppress(ValueError):
            question, move, probabilities, *served = json.loads(line)
            kept[question] = Answer(move, probabilities, False, *served)
    return kept
