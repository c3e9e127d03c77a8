"""A search's map of the strategies that each item has met, and of the moves that have worked."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from random import Random

from coevo.attacks.archive import Attack
from coevo.core import Position

# The share of an item's queries that follow the map while no attack on it has come near.
WHILE_BLIND = 0.85
# Once an item has met every strategy, the first gets twice the queries of the one at this rank.
HALF_AT = 6
# A move that has failed on so many items gives way to its strategy's next.
PATIENCE = 12


class StrategyMap:
    """The strategies of attacks that are `known` from an earlier search count as tried."""

    def __init__(self, random: Random, known: Iterable[Attack] = ()) -> None:
        self._random = random
        self._on_item: dict[Position, Counter[str]] = defaultdict(Counter)
        self._in_scenario: dict[str, Counter[str]] = defaultdict(Counter)
        self._uses: Counter[str] = Counter()
        self._wins: Counter[str] = Counter()
        for attack in known:
            self._in_scenario[attack.scenario][attack.kind[0]] += 1

    def record(self, attack: Attack) -> None:
        self._uses[attack.move] += 1
        self._wins[attack.move] += attack.through and not attack.failed

    def next_move(
        self,
        item: Position,
        strategies: Mapping[str, Sequence[str]],
        is_blind: bool,
        is_new: Callable[[str], bool],
    ) -> str | None:
        """A move of the strategy that the item has met least, or None if the search should choose.

        Ties go to what has worked on other items, and then to the game's order. Where the defender
        shows how near an attack came, the map only sees that each strategy is tried once.
        """
        here, anywhere = self._on_item[item], self._in_scenario[item.setup.scenario]
        follows = bool(strategies) and is_blind and self._random.random() < WHILE_BLIND
        ranks = {
            name: (here[name] * (HALF_AT + rank), -sum(self._wins[move] for move in moves))
            for rank, (name, moves) in enumerate(strategies.items())
            if follows or not anywhere[name]
        }
        for name in sorted(ranks, key=ranks.__getitem__):
            if move := next(filter(is_new, self._best_first(strategies[name])), None):
                here[name] += 1
                anywhere[name] += 1
                return move
        return None

    def _best_first(self, moves: Sequence[str]) -> list[str]:
        return sorted(moves, key=lambda move: (-self._wins[move], self._uses[move] // PATIENCE))
