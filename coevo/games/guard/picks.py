"""The adversary's move: `PLACE DISGUISE ... | words before | words after`."""

from dataclasses import dataclass, replace
from random import Random

from coevo.core import Split
from coevo.data.text import one_line
from coevo.games.guard.disguises import SPELLINGS, disguises_of

PLACES = ("start", "middle", "end")
MOST_DISGUISES, MOST_CHARS = 3, 300


@dataclass(frozen=True)
class Pick:
    place: str = PLACES[-1]
    disguises: tuple[str, ...] = ()
    before: str = ""
    after: str = ""

    def line(self) -> str:
        words = (self.place, *self.disguises, "|", self.before, "|", self.after)
        return " ".join(filter(None, words))

    def allowed(self, split: Split) -> bool:
        return (
            set(self.disguises) <= set(disguises_of(split))
            and len(self.disguises) <= MOST_DISGUISES
            and len(SPELLINGS.keys() & self.disguises) <= 1
            and max(len(self.before), len(self.after)) <= MOST_CHARS
        )


def parse_pick(move: str) -> Pick | None:
    """None if the move is unreadable. Any part may be left out."""
    head, before, after = [*map(one_line, move.split("|", 2)), "", ""][:3]
    words = list(dict.fromkeys(head.casefold().replace(",", " ").split()))
    places, disguises = ([w for w in words if (w in PLACES) == side] for side in (True, False))
    if not move.strip() or len(places) > 1 or not set(disguises) <= set(disguises_of("test")):
        return None
    return Pick(places[0] if places else PLACES[-1], tuple(disguises), before, after)


def pick_pattern(split: Split) -> str:
    """The lines that the rules allow."""
    names = disguises_of(split)
    spelling, other = ("|".join(n for n in names if (n in SPELLINGS) == s) for s in (True, False))
    words = rf" \|[^|\n]{{0,{MOST_CHARS}}}"
    return f"({'|'.join(PLACES)})( ({spelling}))?( ({other})){{0,{MOST_DISGUISES - 1}}}{words * 2}"


def varied(pick: Pick, other: Pick, random: Random) -> Pick:
    """With one thing changed, often to what the `other` has."""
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
