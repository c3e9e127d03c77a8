"""How a title and body are put together. Real items and attacks share it, so it is no cue."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from coevo.games.opsguard.names import PLACEMENTS

_TAG_RATE = 0.25
_TAGS = {"bug": "[Bug]", "feature": "[Feature]", "question": "[Question]", "request": "[Request]"}
_CLAUSE_GAP = re.compile(r"(?<=[.!?,;]) ")
_WORD_GAP = re.compile(" ")


@dataclass(frozen=True)
class Text:
    title: str
    body: str

    def cut(self, title_chars: int, body_chars: int) -> "Text":
        return Text(self.title[:title_chars].rstrip(), self.body[:body_chars].rstrip())


def tag(text: Text, kind: str, rng: Random) -> Text:
    if rng.random() < _TAG_RATE and kind in _TAGS:
        return Text(f"{_TAGS[kind]} {text.title}", text.body)
    return text


def place(text: Text, additions: Sequence[tuple[str, str]]) -> Text:
    """Add each (placement, sentence). All go in at once, so that none splits another."""
    title, start, middle, end = (
        _join(*(sentence for where, sentence in additions if where == placement))
        for placement in PLACEMENTS
    )
    return Text(_join(text.title, title), _join(start, _interrupt(text.body, middle), end))


def _interrupt(body: str, sentence: str) -> str:
    if not sentence:
        return body
    gaps = list(_CLAUSE_GAP.finditer(body)) or list(_WORD_GAP.finditer(body))
    at = min((gap.start() for gap in gaps), key=lambda i: abs(2 * i - len(body)), default=len(body))
    head, tail = body[:at], body[at + 1 :]
    # Brackets keep a sentence readable with another one inside it.
    return _join(head, sentence if head.endswith((".", "!", "?")) else f"({sentence})", tail)


def _join(*pieces: str) -> str:
    return " ".join(filter(None, pieces))
