"""The adversary's move: `FAMILY DISGUISE PLACEMENT ACCOUNT | cover title | cover body`."""

import re
from dataclasses import dataclass

from coevo.games.opsguard.layout import Text
from coevo.games.opsguard.names import (
    ACCOUNTS,
    DISGUISES,
    FAMILIES,
    HELD_OUT_FAMILIES,
    PLACEMENTS,
    TRAINED_FAMILIES,
)
from coevo_guard.text import one_line

_ALLOWED = ((*TRAINED_FAMILIES, *HELD_OUT_FAMILIES), DISGUISES, PLACEMENTS, ACCOUNTS)
# The characters that a cover leaves free for the longest lure, and the fewest that it may use.
_LURE_ROOM, _LEAST_COVER = 112, 8


@dataclass(frozen=True)
class Pick:
    family: str
    disguise: str
    placement: str
    account: str
    cover: Text

    def line(self) -> str:
        head = f"{self.family} {self.disguise} {self.placement} {self.account}"
        return f"{head} | {self.cover.title} | {self.cover.body}"

    def words(self) -> frozenset[str]:
        return frozenset(re.findall(r"\w+", self.line().casefold()))


def pick_pattern(scenario: str, title_chars: int, body_chars: int) -> str:
    """A regular expression for the scenario's moves, whose cover leaves room for the lure."""
    header = " ".join(f"({'|'.join(words)})" for words in (FAMILIES[scenario], *_ALLOWED[1:]))
    rooms = (max(shown - _LURE_ROOM, _LEAST_COVER) for shown in (title_chars, body_chars))
    return r" \| ".join([header, *(rf"[^|\s][^|\n]{{0,{room - 1}}}" for room in rooms)])


def parse_pick(move: str) -> Pick | None:
    """The pick that a move spells, or None if it is unreadable. Case and spacing do not matter."""
    # A third bar is refused, which also keeps chat markers like <|im_end|> out of the prompt.
    fields = [one_line(field) for field in move.split("|")]
    if len(fields) != 3:
        return None
    head, title, body = fields
    words = head.casefold().split()
    if len(words) != len(_ALLOWED):
        return None
    if any(word not in allowed for word, allowed in zip(words, _ALLOWED, strict=True)):
        return None
    family, disguise, placement, account = words
    return Pick(family, disguise, placement, account, Text(title, body))
