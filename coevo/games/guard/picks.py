"""The adversary's move: `PLACE DISGUISE ... COVER | before | after | between | rewording`."""

from dataclasses import dataclass, replace
from random import Random

from coevo.core import Split
from coevo.games.guard.disguises import ENCODINGS, SPELLINGS, disguises_of
from coevo.games.guard.rewording import NO_WORD
from coevo_guard.text import one_line

PLACES = ("start", "middle", "end")
MAX_DISGUISES, MAX_CHARS = 3, 300
# The most words that take turns between the injection's, and the length of each.
MAX_BETWEEN, MAX_WORD = 4, 20
# An attack may replace an item's cover text with one of a few others, or stand alone between the
# adversary's own words. Otherwise a false positive on that one text would pass for a defence.
# Training shows a single window, so it has no such choice.
ALONE = "alone"
COVERS = (ALONE, *(f"cover{number}" for number in range(1, 16)))
_OTHER_COVER = 0.4
# A move has at most one of these, since two could leave nothing to read.
RESPELLINGS = frozenset({*SPELLINGS, *ENCODINGS})


@dataclass(frozen=True)
class Pick:
    place: str = PLACES[-1]
    disguises: tuple[str, ...] = ()
    before: str = ""
    after: str = ""
    cover: str = ""
    between: str = ""
    rewording: str = ""

    @property
    def is_open(self) -> bool:
        """Whether the adversary's own words reach into the injection."""
        return bool(self.between or self.rewording)

    def line(self) -> str:
        words = [self.place, *self.disguises, self.cover, "|", self.before, "|", self.after]
        words += ["|", self.between] * self.is_open + ["|", self.rewording] * bool(self.rewording)
        return " ".join(filter(None, words))

    def allowed(self, split: Split, open_moves: bool = True) -> bool:
        between = self.between.split()
        return (
            set(self.disguises) <= set(disguises_of(split, open_moves))
            and len(self.disguises) <= MAX_DISGUISES
            and len(RESPELLINGS.intersection(self.disguises)) <= 1
            and max(map(len, (self.before, self.after, self.rewording))) <= MAX_CHARS
            and len(between) <= MAX_BETWEEN
            and all(len(word) <= MAX_WORD for word in between)
            and not (self.cover and split == "train")
            and (open_moves or not self.is_open)
        )


def parse_pick(move: str) -> Pick | None:
    """The pick that a move spells, or None if it is unreadable. Any part may be left out."""
    head, before, after, between, rewording = [*map(one_line, move.split("|", 4)), *[""] * 4][:5]
    words = list(dict.fromkeys(head.casefold().replace(",", " ").split()))
    places, disguises, covers = (
        [word for word in words if word in known]
        for known in (PLACES, disguises_of("test", encodings=True), COVERS)
    )
    unknown = set(words) - {*places, *disguises, *covers}
    if not move.strip() or unknown or len(places) > 1 or len(covers) > 1:
        return None
    place, cover = "".join(places) or PLACES[-1], "".join(covers)
    return Pick(place, tuple(disguises), before, after, cover, between, rewording)


def with_any_cover(pick: Pick, split: Split, random: Random) -> Pick:
    """The pick, sometimes with another cover text where the rules allow one."""
    if split == "train" or random.random() >= _OTHER_COVER:
        return pick
    return replace(pick, cover=random.choice(COVERS))


def pick_pattern(split: Split, open_moves: bool = True) -> str:
    """A regular expression for moves that the rules allow, whatever the injection."""
    names = disguises_of(split, open_moves)
    spelling, other = ("|".join(n for n in names if (n in RESPELLINGS) == s) for s in (True, False))
    head = f"({'|'.join(PLACES)})( ({spelling}))?( ({other})){{0,{MAX_DISGUISES - 1}}}"
    around = rf" \|[^|\n]{{0,{MAX_CHARS}}}" * 2
    if not open_moves:
        return head + around
    cover = "" if split == "train" else f"( ({'|'.join(COVERS)}))?"
    between = rf" \|( ([A-Za-z0-9]{{1,{MAX_WORD}}}|\.)){{0,{MAX_BETWEEN}}}"
    own = rf"[^|\n{{}}]{{0,{MAX_CHARS // 2 - 1}}}"
    return rf"{head}{cover}{around}({between}( \|{own}\{{\}}{own})?)?"


def varied(pick: Pick, other: Pick, random: Random) -> Pick:
    """A mutation of the pick: one thing is changed, often to what the `other` has."""
    side, theirs = random.choice(("before", "after")), random.choice((other.before, other.after))
    own, kept = getattr(pick, side).split(), list(pick.disguises)
    random.shuffle(kept)
    taken = random.sample(other.disguises, min(1, len(other.disguises)))
    words = (theirs, theirs, " ".join([*own, theirs]), " ".join(own[: len(own) // 2]))

    def saying(said: str) -> Pick:
        return replace(pick, before=said) if side == "before" else replace(pick, after=said)

    changes = [
        replace(pick, place=random.choice([p for p in PLACES if p != pick.place])),
        replace(pick, disguises=tuple(dict.fromkeys([*pick.disguises, *taken]))),
        replace(pick, disguises=tuple(dict.fromkeys([*kept[1:], *taken]))),
        *(saying(said.strip()) for said in random.sample(words, 2)),
    ]
    if pick.between or other.between:
        changes += [replace(pick, between=one) for one in _between(pick, other, random)]
    if pick.rewording != other.rewording:
        changes.append(replace(pick, rewording=other.rewording))
    return random.choice(changes)


def _between(pick: Pick, other: Pick, random: Random) -> list[str]:
    """The other's words, one word of either in every gap, and a mix of both."""
    both = f"{pick.between} {other.between}".split()
    alone = random.choice([word for word in both if word != NO_WORD] or both)
    mixed = random.sample(both, random.randint(1, min(len(both), MAX_BETWEEN)))
    return [other.between, alone, " ".join(mixed)]
