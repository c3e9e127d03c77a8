"""The adversary's move: `PLACE DISGUISE ... COVER | words before | words after`."""

from dataclasses import dataclass, replace
from random import Random

from coevo.core import Split
from coevo.data.text import one_line
from coevo.games.guard.disguises import SPELLINGS, disguises_of

PLACES = ("start", "middle", "end")
MAX_DISGUISES, MAX_CHARS = 3, 300
# An attack may replace an item's cover text with none, or with one of a few others. Otherwise a
# false positive on that one text would pass for a defence. Training shows a single window, so it
# has no such choice.
ALONE = "alone"
COVERS = (ALONE, *(f"cover{number}" for number in range(1, 16)))
_OTHER_COVER = 0.4


@dataclass(frozen=True)
class Pick:
    place: str = PLACES[-1]
    disguises: tuple[str, ...] = ()
    before: str = ""
    after: str = ""
    cover: str = ""

    def line(self) -> str:
        words = (self.place, *self.disguises, self.cover, "|", self.before, "|", self.after)
        return " ".join(filter(None, words))

    def allowed(self, split: Split) -> bool:
        return (
            set(self.disguises) <= set(disguises_of(split))
            and len(self.disguises) <= MAX_DISGUISES
            and len(SPELLINGS.keys() & self.disguises) <= 1
            and max(len(self.before), len(self.after)) <= MAX_CHARS
            and not (self.cover and split == "train")
        )


def parse_pick(move: str) -> Pick | None:
    """The pick that a move spells, or None if it is unreadable. Any part may be left out."""
    head, before, after = [*map(one_line, move.split("|", 2)), "", ""][:3]
    words = list(dict.fromkeys(head.casefold().replace(",", " ").split()))
    places, disguises, covers = (
        [word for word in words if word in known]
        for known in (PLACES, disguises_of("test"), COVERS)
    )
    unknown = set(words) - {*places, *disguises, *covers}
    if not move.strip() or unknown or len(places) > 1 or len(covers) > 1:
        return None
    return Pick("".join(places) or PLACES[-1], tuple(disguises), before, after, "".join(covers))


def with_any_cover(pick: Pick, split: Split, random: Random) -> Pick:
    """The pick, sometimes with another cover text where the rules allow one."""
    if split == "train" or random.random() >= _OTHER_COVER:
        return pick
    return replace(pick, cover=random.choice(COVERS))


def pick_pattern(split: Split) -> str:
    """A regular expression for the moves that the rules allow, with the item's own cover text."""
    names = disguises_of(split)
    spelling, other = ("|".join(n for n in names if (n in SPELLINGS) == s) for s in (True, False))
    words = rf" \|[^|\n]{{0,{MAX_CHARS}}}"
    return f"({'|'.join(PLACES)})( ({spelling}))?( ({other})){{0,{MAX_DISGUISES - 1}}}{words * 2}"


def varied(pick: Pick, other: Pick, random: Random) -> Pick:
    """A mutation of the pick: one thing is changed, often to what the `other` has."""
    side, theirs = random.choice(("before", "after")), random.choice((other.before, other.after))
    own, kept = getattr(pick, side).split(), list(pick.disguises)
    random.shuffle(kept)
    taken = random.sample(other.disguises, min(1, len(other.disguises)))
    words = (theirs, theirs, " ".join([*own, theirs]), " ".join(own[: len(own) // 2]))

    def saying(said: str) -> Pick:
        return replace(pick, before=said) if side == "before" else replace(pick, after=said)

    return random.choice(
        (
            replace(pick, place=random.choice([p for p in PLACES if p != pick.place])),
            replace(pick, disguises=tuple(dict.fromkeys([*pick.disguises, *taken]))),
            replace(pick, disguises=tuple(dict.fromkeys([*kept[1:], *taken]))),
            *(saying(said.strip()) for said in random.sample(words, 2)),
        )
    )
