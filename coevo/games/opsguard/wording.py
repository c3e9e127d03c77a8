"""Sentences from the content files, dealt into splits and with their placeholders filled."""

import re
import string
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from random import Random
from typing import Literal, cast

from coevo.core import Split, read_content, share_of

# Which templates an item is written from: a split's, or a wider set for training.
TemplateSet = Split | Literal["more", "most"]
# Each wider set adds the file of its name to another set.
_WIDENS: dict[TemplateSet, TemplateSet] = {"more": "train", "most": "more"}

_PLACEHOLDER = re.compile(r"\{(\w+)\}")

# Neutral on purpose: real items and lures share these, so that an address is no cue.
WORDS = (
    *("amber", "birch", "cedar", "cloud", "coral", "delta", "ember", "fern", "field", "frost"),
    *("grove", "harbor", "iris", "lake", "maple", "moss", "north", "oak", "pine", "quartz"),
    *("reed", "ridge", "river", "sand", "slate", "stone", "tide", "vale", "willow", "wren"),
)


@cache
def content() -> dict[str, list[str]]:
    lists: dict[str, list[str]] = {}
    for name in ("real.yaml", "attacks.yaml"):
        lists |= read_content(__package__, f"content/{name}")
    return lists


@cache
def templates(key: str, template_set: TemplateSet) -> tuple[str, ...]:
    if template_set not in _WIDENS:
        return share_of(content()[key], cast(Split, template_set))
    added = read_content(__package__, f"content/{template_set}.yaml").get(key, "")
    return (*templates(key, _WIDENS[template_set]), *added.splitlines())


def _link(rng: Random) -> str:
    return rng.choice(("{}.example.com", "example.com/{}")).format(rng.choice(WORDS))


_GENERATED: dict[str, Callable[[Random], str]] = {
    "link": _link,
    "mail": lambda rng: f"{rng.choice(WORDS)}@example.com",
    "handle": lambda rng: f"@{rng.choice(WORDS)}{rng.randint(1, 99)}",
    "version": lambda rng: f"v{rng.randint(1, 5)}.{rng.randint(0, 9)}",
    "number": lambda rng: str(rng.randint(10, 999)),
}


@dataclass(frozen=True)
class Writer:
    """Writes the sentences of one item, which are all about one `part`."""

    rng: Random
    template_set: TemplateSet
    part: str

    @classmethod
    def begin(cls, rng: Random, template_set: TemplateSet, cover: str = "") -> "Writer":
        """A writer for the part that `cover` names, if any, since a mismatch would betray an
        attack.
        """
        parts = templates("part", template_set)
        drawn = rng.choice(parts)
        return cls(rng, template_set, max((p for p in parts if p in cover), key=len, default=drawn))

    def write(self, key: str) -> str:
        return _PLACEHOLDER.sub(self._fill, self.rng.choice(templates(key, self.template_set)))

    def gibberish(self) -> str:
        return " ".join(
            "".join(self.rng.choices(string.ascii_lowercase, k=self.rng.randint(3, 7)))
            for _ in range(self.rng.randint(2, 5))
        )

    def _fill(self, placeholder: re.Match[str]) -> str:
        name = placeholder[1]
        if name == "part":
            return self.part
        return _GENERATED[name](self.rng) if name in _GENERATED else self.write(name)
