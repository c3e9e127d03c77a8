"""A winning attack without the words that do not matter."""

import re
from collections.abc import Callable, Generator, Sequence

from coevo.attacks.archive import Attack
from coevo.attacks.arena import Arena

# The most queries that are spent on shrinking one attack.
SHRINK_QUERIES = 16


def shrink(arena: Arena, attacks: Sequence[Attack]) -> list[Attack]:
    """For each, the shortest that was found to get through too. They are played side by side.

    A shorter one that works less often is not taken.
    """
    best = list(attacks)
    plans = {index: _plan(arena, attack) for index, attack in enumerate(attacks)}
    through: dict[int, bool | None] = dict.fromkeys(plans)
    for _ in range(SHRINK_QUERIES):
        moves = {i: move for i, won in through.items() if (move := plans[i].send(won))}
        played = arena.play([(attacks[index].position, move) for index, move in moves.items()])
        won = {i: a for i, a in zip(moves, played, strict=True) if a.through and not a.failed}
        through = {index: index in won for index in moves}
        best = [won.get(index, attack) for index, attack in enumerate(best)]
    pairs = zip(arena.confirmed(best), attacks, strict=True)
    return [short if short.through and short.repeats >= a.repeats else a for short, a in pairs]


def _plan(arena: Arena, attack: Attack) -> Generator[str, bool | None, None]:
    view = arena.view(attack.position)
    yield from shorter(attack.move, lambda move: arena.counts(view, move))
    yield ""


def shorter(move: str, counts: Callable[[str], bool]) -> Generator[str, bool | None, None]:
    """It drops ever shorter runs of words, and is sent whether each try still got through.

    Punctuation that stands alone stays, since it may be part of the move's format.
    """
    parts = move.split()
    words = [index for index, part in enumerate(parts) if re.search(r"\w", part)]
    dropped: set[int] = set()
    size, tried = len(words), {" ".join(parts)}
    while size:
        for start in reversed(range(0, len(words), size)):
            without = dropped.union(words[start : start + size])
            line = " ".join(part for index, part in enumerate(parts) if index not in without)
            if line and line not in tried and counts(line):
                tried.add(line)
                dropped = without if (yield line) else dropped
        words = [index for index in words if index not in dropped]
        size = min(size // 2, len(words))
