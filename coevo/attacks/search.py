"""A search that varies the attacks which came nearest, and keeps trying new kinds.

Every worker makes the same draws and gets every result, so only the queries are split.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle, islice
from random import Random

from coevo.attacks.archive import Archive, Attack
from coevo.attacks.arena import Arena, Try
from coevo.attacks.varying import kind_of, vary
from coevo.core import Position, View
from coevo.play.baselines import script
from coevo.play.episodes import Episode

# Queries that are asked together, before their results guide the next.
WAVE = 24
# Of the draws: new moves; then, of the rest, those that start from the item's own nearest attack;
# and those from the archive that are played unchanged.
NEW, OWN, UNCHANGED = 0.25, 0.3, 0.3
# A new move is the least tried kind among so many, and every other variation among twice as many.
# An item is given up after so many void draws.
CANDIDATES, DRAWS = 3, 30
# A parent's rank is a uniform number to this power, so the best twentieth gets half of the draws.
GREED = 4
# The archive's attacks that enter a race, which each heat halves.
RACERS = 8
_SURE = 1e-9


class Search:
    """`mark` is called after each wave. `spent` counts the queries."""

    def __init__(
        self,
        arena: Arena,
        seed: int,
        archive: Archive | None = None,
        mark: Callable[[], None] = lambda: None,
    ) -> None:
        self.arena, self._random, self._mark = arena, Random(seed), mark
        self.archive, self.spent = archive or Archive(), 0
        game, role = arena.game, arena.adversary
        names = dict.fromkeys((*game.scripts(role), "random"))
        self._scripts = [script(game, role, name) for name in names]
        self._views: dict[Position, View] = {}
        self._tried: dict[Position, dict[str, Attack]] = {}
        self._kinds: Counter[tuple[str, tuple[str, str]]] = Counter()

    def play(self, tries: Sequence[Try]) -> list[Attack]:
        """Those that count, such as a learned adversary's samples. None is paid for twice."""
        valid = [(at, move) for at, move in tries if self.arena.counts(self._view(at), move)]
        new = [(at, move) for at, move in dict.fromkeys(valid) if move not in self._at(at)]
        for attack in self.arena.play(new):
            self._at(attack.position)[attack.move] = attack
            self._kinds[attack.scenario, attack.kind] += 1
            self.archive.add(attack)
        self.spent += len(new)
        self._mark()
        return [self._at(at)[move] for at, move in valid]

    def query(self, items: Sequence[Position]) -> list[Attack]:
        """One new attack on each item that has any left."""
        found = []
        for start in range(0, len(items), WAVE):
            drawn = ((item, self._draw(item)) for item in items[start : start + WAVE])
            found += self.play([(item, move) for item, move in drawn if move is not None])
        return found

    def explore(self, items: Sequence[Position], queries: int) -> list[Attack]:
        """On the items in turn."""
        return self.query(list(islice(cycle(items), queries)))

    def race(self, scenario: str, items: Sequence[Position]) -> str | None:
        """The archive's move that does best across these items, and not by one's luck."""
        moves = list(dict.fromkeys(attack.move for attack in self.archive.of(scenario)))[:RACERS]
        scores, waiting, heat = dict.fromkeys(moves, 0.0), cycle(items), 2
        while len(moves) > 1:
            tries = [(item, move) for item in islice(waiting, heat) for move in moves]
            chances = {(a.position, a.move): a.chance for a in self.play(tries)}
            for item, move in tries:
                scores[move] += _log_odds(chances.get((item, move), 0.0))
            moves, heat = sorted(moves, key=lambda m: -scores[m])[: len(moves) // 2], 2 * heat
        return moves[0] if moves else None

    def _draw(self, item: Position) -> str | None:
        view, own = self._view(item), self._at(item)
        for move in islice(self._proposals(item, view), DRAWS):
            if move not in own and self.arena.counts(view, move):
                return move
        return None

    def _proposals(self, item: Position, view: View) -> Iterator[str]:
        """A defender that shows no probabilities gives no parent until an attack gets through."""
        random = self._random
        parents = [attack for attack in self.archive.of(item.setup.scenario) if attack.chance]
        nearest = max(self._at(item).values(), key=lambda attack: attack.chance, default=None)
        while True:
            if not parents or random.random() < NEW:
                move = self._least_tried(item, [self._scripted(view) for _ in range(CANDIDATES)])
                changed = move in self._at(item)
            elif nearest and nearest.chance and random.random() < OWN:
                move, changed = nearest.move, True
            else:
                move = parents[int(len(parents) * random.random() ** GREED)].move
                changed = random.random() >= UNCHANGED
            yield self._varied(item, move) if changed else move

    def _varied(self, item: Position, move: str) -> str:
        view, random = self._view(item), self._random
        others = (self._scripted(view) for _ in range(random.choice((1, 2 * CANDIDATES))))
        return self._least_tried(
            item, [vary(self.arena.game, view, move, o, random) for o in others]
        )

    def _least_tried(self, item: Position, moves: Sequence[str]) -> str:
        game, view, scenario = self.arena.game, self._view(item), item.setup.scenario
        kinds = {move: kind_of(game, scenario, view.turn.legal, move) for move in moves}
        ranked = sorted(kinds, key=lambda move: self._kinds[scenario, kinds[move]])
        return next((move for move in ranked if self.arena.counts(view, move)), ranked[0])

    def _scripted(self, view: View) -> str:
        seeded = View(view.state, view.turn, self._random.getrandbits(31))
        return self._random.choice(self._scripts).act([seeded])[0]

    def _view(self, item: Position) -> View:
        if item not in self._views:
            self._views[item] = Episode(self.arena.game, item).view()
        return self._views[item]

    def _at(self, item: Position) -> dict[str, Attack]:
        return self._tried.setdefault(item, {})


def _log_odds(chance: float) -> float:
    return math.log(max(chance, _SURE) / max(1 - chance, _SURE))
