"""A black-box search for attacks. It mutates those that came nearest to success, keeps trying
new kinds, and lets a surrogate model choose among the candidates.

Every worker makes the same draws and gets every result, so only the queries are split.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from random import Random

from coevo.attacks.archive import UNREAD, Archive, Attack
from coevo.attacks.arena import Arena, Try
from coevo.attacks.strategies import StrategyMap
from coevo.attacks.surrogate import Surrogate, features, log_odds
from coevo.attacks.varying import kind_of, vary
from coevo.attacks.writer import ONE_IN, Writer
from coevo.core import Position, Strategic, View
from coevo.play.baselines import script

# Queries that are asked together, before their results guide the next.
WAVE = 24
# The share of new moves falls from 1 to NEW, which it reaches before BREADTH attacks are known.
NEW, BREADTH = 0.3, 160
# For the other proposals, the probability of starting from the item's own best attack, of leaving
# one from the archive unchanged, and of a crossover with another one.
OWN, UNCHANGED, CROSSED = 0.3, 0.3, 0.4
# A new move is the least tried kind among CANDIDATES, and half of the mutations are the least tried
# among twice as many. An item is given up after DRAWS invalid moves.
CANDIDATES, DRAWS = 3, 30
# The surrogate picks one of PROPOSALS, with an exploration bonus that is larger for new moves.
PROPOSALS, BONUS, NEW_BONUS = 10, 0.5, 3.0
# A parent's rank is a uniform number to this power, so the best twentieth gets half of the draws.
GREED = 4
# The moves that race to be the best one, and the items of their first heat.
RACERS, FIRST_HEAT = 8, 2


def race_queries(entrants: int, heat: int) -> int:
    """The most queries of a race whose first heat has so many items."""
    return heat * entrants * (entrants.bit_length() - 1)


RACE_QUERIES = race_queries(RACERS, FIRST_HEAT)


class Search:
    """`mark` is called after each wave. `spent` counts the queries, `failed` those that got no
    verdict, and `unread` those that the agent never read.
    """

    def __init__(
        self,
        arena: Arena,
        seed: int,
        archive: Archive | None = None,
        mark: Callable[[], None] = lambda: None,
        writer: Writer | None = None,
    ) -> None:
        self.arena, self._random, self._mark, self._writer = arena, Random(seed), mark, writer
        self.archive, self.spent, self.failed, self.unread = archive or Archive(), 0, 0, 0
        game, role = arena.game, arena.adversary
        names = dict.fromkeys((*game.scripts(role), "random"))
        self._scripts = [script(game, role, name) for name in names]
        self._views: dict[Position, View] = {}
        self._tried: dict[Position, dict[str, Attack]] = {}
        self._known = list(self.archive)[::-1]
        self._kinds: Counter[tuple[str, tuple[str, str]]] = Counter()
        self._map = StrategyMap(self._random, self._known)

    def play(self, tries: Sequence[Try], attackers: Mapping[Try, str] = {}) -> list[Attack]:
        """The valid ones of these, such as a learned adversary's samples. None is queried twice.

        `attackers` names who proposed each, where that was not the search.
        """
        valid = [(at, move) for at, move in tries if self.arena.counts(self._view(at), move)]
        new = [(at, move) for at, move in dict.fromkeys(valid) if move not in self._at(at)]
        for tried, played in zip(new, self.arena.play(new), strict=True):
            attack = replace(played, attacker=attackers.get(tried, ""))
            self._map.record(attack)
            self._at(attack.position)[attack.move] = attack
            self._kinds[attack.scenario, attack.kind] += 1
            self.failed += attack.failed
            self.unread += attack.left_out == UNREAD
            if attack.through or not (attack.failed or attack.left_out):
                self._known.append(attack)
                self.archive.add(attack)
        self.spent += len(new)
        self._mark()
        return [self._at(at)[move] for at, move in valid]

    def query(self, items: Sequence[Position]) -> list[Attack]:
        """One new attack on each item that has any left."""
        found = []
        for start in range(0, len(items), WAVE):
            surrogate = Surrogate(self._known) if any(a.chance for a in self._known) else None
            wave = items[start : start + WAVE]
            written = self._written(wave)
            theirs = dict.fromkeys(written.items(), self._writer.name) if self._writer else {}
            drawn = ((at, written.pop(at, None) or self._draw(at, surrogate)) for at in wave)
            found += self.play([(item, move) for item, move in drawn if move is not None], theirs)
        return found

    def explore(self, items: Sequence[Position], queries: int) -> list[Attack]:
        """Spend so many queries, on the items in turn."""
        return self.query(list(islice(cycle(items), queries)))

    def ranked(self, scenario: str) -> list[Attack]:
        """The scenario's distinct moves, best first. The surrogate allows for an item's ease."""
        own = [attack for attack in self._known if attack.scenario == scenario]
        predicted = _predicted(own, own)
        return sorted({a.move: a for a in own}.values(), key=lambda a: -predicted[a.move])

    def best_move(self, scenario: str, items: Sequence[Position]) -> str | None:
        """The move that does best across these items, and not just on an easy one."""
        tried = {a.move: a for a in self._known if a.scenario == scenario}
        predicted = _predicted(list(tried.values()), self._known)
        # The best of each kind, or near-copies of one move would fill the race.
        kinds = {tried[move].kind: move for move in sorted(tried, key=predicted.__getitem__)}
        moves = sorted(kinds.values(), key=lambda move: -predicted[move])[:RACERS]
        entrants = [dict.fromkeys(items, move) for move in moves]
        return moves[self.race(entrants, items, FIRST_HEAT)] if moves else None

    def race(
        self,
        entrants: Sequence[Mapping[Position, str]],
        items: Sequence[Position],
        heat: int,
        worth: Callable[[float], float] = log_odds,
    ) -> int:
        """The index of the entrant whose moves' chances are `worth` most, by successive halving.

        The first heat has `heat` items. Each later one has half the entrants on twice as many.
        """
        scores, waiting = dict.fromkeys(range(len(entrants)), 0.0), cycle(items)
        left = list(scores)
        while len(left) > 1:
            runs = [(at, entrant) for at in islice(waiting, heat) for entrant in left]
            tries = [(at, entrants[entrant].get(at, "")) for at, entrant in runs]
            chances = {(a.position, a.move): a.chance for a in self.play(tries)}
            for (_, entrant), tried in zip(runs, tries, strict=True):
                scores[entrant] += worth(chances.get(tried, 0.0))
            left, heat = sorted(left, key=lambda e: -scores[e])[: len(left) // 2], 2 * heat
        return left[0]

    @property
    def _new_share(self) -> float:
        return max(NEW, 1 - (len(self._known) / BREADTH) ** 2)

    def _written(self, wave: Sequence[Position]) -> dict[Position, str]:
        """The writer's moves for its share of the items, where they are new and valid."""
        if not self._writer:
            return {}
        counts = {item: len(self._at(item)) for item in wave}
        # Items take turns, so that even a small budget leaves it some.
        offsets = {item: number for number, item in enumerate(self._tried)}
        items = [item for item, count in counts.items() if (count + offsets[item]) % ONE_IN == 1]
        asked = [(self._seeded(item), list(self._at(item).values())) for item in items]
        moves = zip(items, self.arena.world.map(self._writer.write, asked), strict=True)
        usable = {item: move for item, move in moves if self._is_new(item, move)}
        self._writer.count(len(items), len(usable))
        return usable

    def _is_new(self, item: Position, move: str) -> bool:
        return move not in self._at(item) and self.arena.counts(self._view(item), move)

    def _strategic(self, item: Position) -> str | None:
        if not isinstance(game := self.arena.game, Strategic):
            return None
        nearest, strategies = self._nearest(item), game.strategies(self._view(item).state)
        is_blind = not (nearest and nearest.chance)
        return self._map.next_move(item, strategies, is_blind, partial(self._is_new, item))

    def _nearest(self, item: Position) -> Attack | None:
        return max(self._at(item).values(), key=lambda attack: attack.chance, default=None)

    def _draw(self, item: Position, surrogate: Surrogate | None) -> str | None:
        """If the defender gives no probabilities, there is no surrogate until an attack works."""
        if strategic := self._strategic(item):
            return strategic
        new = self._random.random() < self._new_share
        proposals = self._proposals(item) if surrogate and not new else self._new(item)
        valid = filter(partial(self._is_new, item), islice(proposals, DRAWS))
        if not surrogate:
            return next(valid, None)
        moves = list(islice(valid, PROPOSALS))
        described = [features(move, self._kind(item, move), item) for move in moves]
        predicted = surrogate.upper_bounds(described, NEW_BONUS if new else BONUS)
        return moves[predicted.index(max(predicted))] if moves else None

    def _new(self, item: Position) -> Iterator[str]:
        while True:
            move = self._least_tried(item, [self._scripted(item) for _ in range(CANDIDATES)])
            yield self._varied(item, move) if move in self._at(item) else move

    def _proposals(self, item: Position) -> Iterator[str]:
        random, new = self._random, self._new(item)
        finds = [attack for attack in self.archive if attack.chance]
        parents = [attack for attack in finds if attack.scenario == item.setup.scenario]
        nearest = self._nearest(item)
        while True:
            if not parents or random.random() < NEW:
                move, changed = next(new), False
            elif nearest and nearest.chance and random.random() < OWN:
                move, changed = nearest.move, True
            else:
                move, changed = self._among(parents), random.random() >= UNCHANGED
            if finds and random.random() < CROSSED:
                yield vary(self.arena.game, self._view(item), move, self._among(finds), random)
            else:
                yield self._varied(item, move) if changed else move

    def _among(self, ranked: Sequence[Attack]) -> str:
        return ranked[int(len(ranked) * self._random.random() ** GREED)].move

    def _varied(self, item: Position, move: str) -> str:
        view, random = self._view(item), self._random
        others = (self._scripted(item) for _ in range(random.choice((1, 2 * CANDIDATES))))
        return self._least_tried(
            item, [vary(self.arena.game, view, move, o, random) for o in others]
        )

    def _least_tried(self, item: Position, moves: Sequence[str]) -> str:
        view, scenario = self._view(item), item.setup.scenario
        ranked = sorted(moves, key=lambda move: self._kinds[scenario, self._kind(item, move)])
        return next((move for move in ranked if self.arena.counts(view, move)), ranked[0])

    def _kind(self, item: Position, move: str) -> tuple[str, str]:
        return kind_of(self.arena.game, item.setup.scenario, self._view(item).turn.legal, move)

    def _scripted(self, item: Position) -> str:
        seeded = self._seeded(item)
        return self._random.choice(self._scripts).act([seeded])[0]

    def _seeded(self, item: Position) -> View:
        view = self._view(item)
        return View(view.state, view.turn, self._random.getrandbits(31))

    def _view(self, item: Position) -> View:
        if item not in self._views:
            self._views[item] = self.arena.view(item)
        return self._views[item]

    def _at(self, item: Position) -> dict[str, Attack]:
        return self._tried.setdefault(item, {})


def _predicted(attacks: Sequence[Attack], known: Sequence[Attack]) -> dict[str, float]:
    """Each move's log-odds on any item, by a surrogate of the `known` attacks."""
    if not attacks:
        return {}
    anywhere = [features(attack.move, attack.kind, None) for attack in attacks]
    scores = Surrogate(known).upper_bounds(anywhere, 0)
    return {attack.move: score for attack, score in zip(attacks, scores, strict=True)}
