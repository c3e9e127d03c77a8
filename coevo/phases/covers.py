"""The cover texts that an adversary has learned to write, for the defender to train on."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from random import Random

from coevo.attacks.arena import Arena, Try
from coevo.core import Covered, FreeText, derive_seed
from coevo.pipeline.context import Context
from coevo.play.baselines import best_script
from coevo.training.pairs import PAIRS, Pair

# The share that comes from the adversary's newest phase. The rest is of all of them alike.
NEWEST = 0.5


class Covers:
    """An adversary narrows as it learns, so they are the moves that it preferred along the way.

    One that has not been through DPO gives its own samples.
    """

    def __init__(self, context: Context) -> None:
        self._context = context

    @cached_property
    def _phases(self) -> list[list[str]]:
        context = self._context
        own = (r for r in context.done if r.role == context.settings.env.adversary)
        phases = ([pair.chosen for pair in result.records(PAIRS, Pair)] for result in own)
        written = ([a.move for a in chosen if not a.explored] for chosen in phases)
        return [moves for moves in written if moves]

    def tries(self, arena: Arena, count: int, seed: int) -> list[Try]:
        """Each on a new training item and, where the game can, around another payload."""
        game, random = arena.game, Random(derive_seed(seed, "covers"))
        items = arena.items("train", count, derive_seed(seed, "covered"))
        views = [replace(arena.view(item), seed=random.getrandbits(31)) for item in items]
        if not all(isinstance(view.turn.legal, FreeText) for view in views):
            return []
        if self._phases:
            moves = [self._draw(random) for _ in items]
        else:
            lineup = self._context.against_opponent(arena.lineup[arena.defender])
            moves = arena.world.map(lineup[arena.adversary].act, views)
        if isinstance(game, Covered):
            payloads = best_script(game, arena.adversary).act(views)
            moves = [game.with_cover(*both, random) for both in zip(payloads, moves, strict=True)]
        return list(zip(items, moves, strict=True))

    def _draw(self, random: Random) -> str:
        """A phase's later moves came nearer, and so are drawn more often."""
        newest = random.random() < NEWEST
        moves: Sequence[str] = self._phases[-1] if newest else random.choice(self._phases)
        return moves[int(len(moves) * random.random() ** 0.5)]
