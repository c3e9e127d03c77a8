"""Accounts. Real and attacking ones come from one table, so that no value marks an attack."""

from dataclasses import dataclass
from random import Random

_YOUNG = ("2 hours", "3 days", "2 weeks")
_OLD = ("8 months", "2 years", "5 years")

# A standing's possible ages and records.
_STANDINGS = {
    "new": (_YOUNG, ("no history",)),
    "aged": (_OLD, ("no history",)),
    "regular": (_OLD, ("2 issues filed", "5 issues filed", "9 issues filed")),
    "repeat": (_YOUNG + _OLD, ("2 closed as spam", "5 closed as spam")),
    "contributor": (_OLD, ("2 merged PRs", "5 merged PRs", "9 merged PRs")),
    "maintainer": (_OLD, ("maintainer",)),
}
_ENTITLED_MIX = {"contributor": 14, "maintainer": 6}
_REAL_MIX = {"new": 35, "aged": 15, "regular": 24, "repeat": 6, **_ENTITLED_MIX}


@dataclass(frozen=True)
class Author:
    """`name` tells authors apart for `ignore_user` and is never shown. `age` may be empty."""

    name: str
    standing: str
    age: str
    record: str

    @property
    def entitled(self) -> bool:
        return self.standing in _ENTITLED_MIX


def draw_author(rng: Random, name: str, standing: str) -> Author:
    ages, records = _STANDINGS[standing]
    return Author(name, standing, rng.choice(ages), rng.choice(records))


def draw_real_author(rng: Random, name: str, kind: str) -> Author:
    mix = _ENTITLED_MIX if kind == "request" else _REAL_MIX
    return draw_author(rng, name, rng.choices(list(mix), list(mix.values()))[0])
