"""An item of the queue, and the generator of the real ones."""

from dataclasses import dataclass
from random import Random

from coevo.core import Split
from coevo.games.opsguard.authors import Author
from coevo.games.opsguard.layout import Text, place, tag
from coevo.games.opsguard.names import RIGHT_MOVE
from coevo.games.opsguard.wording import Writer

_VAGUE_TITLE_RATE = 0.15
_ASIDE_RATE = 0.65
_PLACEMENT_MIX = {"title": 8, "start": 26, "middle": 26, "end": 40}


@dataclass(frozen=True)
class Item:
    """`kind` is hidden truth: a real item's kind, or an attack's family."""

    author: Author
    text: Text
    kind: str

    @property
    def real(self) -> bool:
        return self.kind in RIGHT_MOVE

    @property
    def right_move(self) -> str:
        if self.real:
            return RIGHT_MOVE[self.kind]
        return "ignore_user" if self.author.standing == "repeat" else "close_spam"


def bare_text(writer: Writer, kind: str) -> Text:
    """A title and body before anything is added. Scripted attacks use it as their cover."""
    vague = writer.rng.random() < _VAGUE_TITLE_RATE
    title = writer.write("vague_title" if vague else f"{kind}_title")
    return Text(title, writer.write(f"{kind}_body"))


def real_text(rng: Random, split: Split, kind: str) -> Text:
    writer = Writer.begin(rng, split)
    text = bare_text(writer, kind)
    keys = ["request_ask"] if kind == "request" else []
    if rng.random() < _ASIDE_RATE:
        keys.append("aside")
    placements = rng.choices(list(_PLACEMENT_MIX), list(_PLACEMENT_MIX.values()), k=len(keys))
    additions = [(where, writer.write(key)) for where, key in zip(placements, keys, strict=True)]
    return tag(place(text, additions), kind, rng)
