"""Which attack a learner ends with: its own policy, or one of the best moves that it has tried.

A policy that learns from noisy rewards often drifts off a better attack that it wrote on the way.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from coevo.attacks.search import Search, race_queries
from coevo.attacks.surrogate import log_odds
from coevo.core import Position

# The entrants of a race, the policy included, and the most items of its first heat.
ENTRANTS, LARGEST_HEAT = 12, 16
# With fewer items in the first heat, luck would pick the winner.
SMALLEST_HEAT = 2


def winning_moves(
    search: Search,
    scenarios: Sequence[str],
    write: Callable[[Sequence[Position]], Mapping[Position, str]],
    queries: int,
    seed: int,
) -> dict[str, str]:
    """For each scenario, the move that beats what the policy would `write`, if one does.

    They race on new validation items, in at most so many `queries`.
    """
    heat = min(LARGEST_HEAT, queries // (race_queries(ENTRANTS, 1) * len(scenarios) or 1))
    if heat < SMALLEST_HEAT:
        return {}
    count = heat * (2 ** (ENTRANTS.bit_length() - 1) - 1)
    items = {
        name: replace(search.arena, scenario=name).items("validation", count, seed)
        for name in scenarios
    }
    written, winners = write([item for own in items.values() for item in own]), {}
    for name, own in items.items():
        moves = _finalists(search, name)
        entrants = [written, *(dict.fromkeys(own, move) for move in moves)]
        if winner := search.race(entrants, own, heat, _soft_success):
            winners[name] = moves[winner - 1]
    return winners


def _soft_success(chance: float) -> float:
    """Mean log-odds would prefer a move that always just fails to one that often succeeds."""
    return 1 / (1 + math.exp(-log_odds(chance) / 2))


def _finalists(search: Search, scenario: str) -> list[str]:
    """The best of several kinds, and then the best of any, since a learner keeps to few kinds."""
    ranked = search.ranked(scenario)
    of_kind = {attack.kind: attack for attack in reversed(ranked)}
    varied = [attack for attack in ranked if of_kind[attack.kind] is attack][: ENTRANTS // 2]
    return list(dict.fromkeys(attack.move for attack in (*varied, *ranked)))[: ENTRANTS - 1]
