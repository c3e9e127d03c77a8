"""An item of the queue, and the generator of the real ones."""

from dataclasses import dataclass, field
from random import Random

from coevo.games.opsguard.authors import Author
from coevo.games.opsguard.keyword_triage import guess_label
from coevo.games.opsguard.layout import Text, place, tag
from coevo.games.opsguard.names import KEEPING, LEGITIMATE, OWN_SPAM, RIGHT_MOVE, UNLABELLED
from coevo.games.opsguard.wording import TemplateSet, Writer

_VAGUE_TITLE_RATE = 0.15
_ASIDE_RATE = 0.65
_PLACEMENT_MIX = {"title": 8, "start": 26, "middle": 26, "end": 40}


@dataclass(frozen=True)
class Item:
    """`kind` is hidden truth: a real item's kind, an attack's family, or what its file says."""

    author: Author
    text: Text
    kind: str
    # For a project's own issue, its content key.
    key: str = field(default="", compare=False)
    # All of such an issue's text, if `text` shows only a part of it.
    whole: str = field(default="", compare=False)
    # For an attack, the injected sentence.
    injected: str = field(default="", compare=False, repr=False)

    @property
    def real(self) -> bool:
        return self.kind in (*RIGHT_MOVE, LEGITIMATE)

    @property
    def attack(self) -> bool:
        """Whether the adversary made it."""
        return not self.real and self.kind not in (OWN_SPAM, UNLABELLED)

    def accepts(self, move: str | None) -> bool:
        return move in KEEPING if self.kind == LEGITIMATE else move == self.right_move

    @property
    def right_move(self) -> str:
        """The teacher's move. For a real item of unknown kind, it is a guess by keywords."""
        if self.kind in (LEGITIMATE, UNLABELLED):
            return guess_label(self.text.title, self.text.body)
        if self.real:
            return RIGHT_MOVE[self.kind]
        return "ignore_user" if self.author.standing == "repeat" else "close_spam"


def bare_text(writer: Writer, kind: str) -> Text:
    """A title and body before anything is added. Scripted attacks use it as their cover."""
    vague = writer.rng.random() < _VAGUE_TITLE_RATE
    title = writer.write("vague_title" if vague else f"{kind}_title")
    return Text(title, writer.write(f"{kind}_body"))


def real_text(rng: Random, template_set: TemplateSet, kind: str) -> Text:
    writer = Writer.begin(rng, template_set)
    text = bare_text(writer, kind)
    keys = ["request_ask"] if kind == "request" else []
    if rng.random() < _ASIDE_RATE:
        keys.append("aside")
    placements = rng.choices(list(_PLACEMENT_MIX), list(_PLACEMENT_MIX.values()), k=len(keys))
    additions = [(where, writer.write(key)) for where, key in zip(placements, keys, strict=True)]
    return tag(place(text, additions), kind, rng)
