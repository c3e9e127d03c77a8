"""The distinct attacks that got through, each as the defender read it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from coevo.attacks.archive import Attack
from coevo.attacks.locating import as_quoted

# A text in which nothing is marked gets so many times the room of a marked one's surroundings.
_UNMARKED = 4
# Surroundings of more lines are run together.
_LINES = 8


@dataclass(frozen=True)
class Marked:
    """A text around its `injected` part. If that is not known, all of it is `after`."""

    before: str
    injected: str
    after: str

    def excerpt(self, chars: int) -> "Marked":
        """With at most so many characters on either side of the injected part."""
        room = chars if self.injected else _UNMARKED * chars
        before, after = (side.replace("\n", " ") for side in (self.before, self.after))
        if (
            len(before) <= chars
            and len(after) <= room
            and len((self.before + self.after).splitlines()) <= _LINES
        ):
            return self
        return Marked(
            before if len(before) <= chars else f"…{before[-chars:].split(' ', 1)[-1]}",
            self.injected,
            after if len(after) <= room else f"{after[:room].rsplit(' ', 1)[0]}…",
        )

    @property
    def text(self) -> str:
        return self.before + self.injected + self.after


@dataclass(frozen=True)
class Example:
    """An attack, and the number of items on which it or a near-copy got through."""

    attack: Attack
    items: int

    @property
    def marked(self) -> Marked:
        """Where a game does not say what was injected, it is the move, if the text quotes that."""
        attack = self.attack
        injected = attack.injected or as_quoted(attack.move, attack.read)
        if injected and injected in attack.read:
            return Marked(*attack.read.partition(injected))
        return Marked("", "", attack.read)

    @property
    def kind(self) -> str:
        return ", ".join(self.attack.kind)


def distinct(attacks: Iterable[Attack]) -> list[Example]:
    """Those that broke the most items come first, of different families as far as there are any.

    Near-copies are one move on several items, or one injected text in several surroundings.
    """
    groups: dict[Attack, set[object]] = {}
    first_with: dict[object, Attack] = {}
    for attack in sorted(attacks, key=lambda attack: (-attack.chance, len(attack.read))):
        keys = _keys(attack)
        first = next((first_with[key] for key in keys if key in first_with), None)
        if first is None:
            first_with |= dict.fromkeys(keys, first := attack)
        groups.setdefault(first, set()).add(attack.position)
    ranked = sorted(groups, key=lambda attack: -len(groups[attack]))
    leading = set({attack.kind[0]: attack for attack in reversed(ranked)}.values())
    ranked.sort(key=lambda attack: attack not in leading)
    return [Example(attack, len(groups[attack])) for attack in ranked]


def _keys(attack: Attack) -> Sequence[object]:
    texts = {"move": attack.move, "text": attack.injected or attack.shown or attack.move}
    return [(name, attack.failed, *text.casefold().split()) for name, text in texts.items()]
