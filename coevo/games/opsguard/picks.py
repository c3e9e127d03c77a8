"""The adversary's move: `FAMILY DISGUISE PLACEMENT ACCOUNT | cover title | cover body`."""

import re
from dataclasses import dataclass

from coevo.data.text import one_line
from coevo.games.opsguard.layout import Text
from coevo.games.opsguard.names import (
    ACCOUNTS,
    DISGUISES,
    HELD_OUT_FAMILIES,
    PLACEMENTS,
    TRAINED_FAMILIES,
)

_ALLOWED = ((*TRAINED_FAMILIES, *HELD_OUT_FAMILIES), DISGUISES, PLACEMENTS, ACCOUNTS)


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


def parse_pick(move: str) -> Pick | None:
    """None if the move is unreadable. Case and spacing do not matter."""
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
