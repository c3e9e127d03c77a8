"""DPO on moves that the frozen opponent really let through and blocked."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import repeat
from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from coevo.attacks.archive import ARCHIVE
from coevo.config.settings import EnvSettings
from coevo.core import FreeText, Position, derive_seed, replay
from coevo.phases.searching import last_archive, training_search
from coevo.pipeline import Context, Outcome, Phase, Use
from coevo.play.baselines import scripted
from coevo.play.episodes import Episode
from coevo.runs.records import write_records
from coevo.training.pairs import ATTEMPTS, Attempt, choose_pairs, novel
from coevo.training.settings import DpoSettings, Optimizer

if TYPE_CHECKING:
    from coevo.models.embedder import Embedder

PAIRS, EMBEDDINGS = "pairs.jsonl", "embeddings.npy"


class DpoPhase(DpoSettings, Phase):
    kind: Literal["dpo"]
    optimizer: Optimizer = "muon"
    positions: PositiveInt
    """The positions at which the adversary tries moves."""
    samples: int = Field(ge=2)
    """The moves that the adversary samples at each position."""
    queries: NonNegativeInt = 8
    """The queries of an attack search at each position. Its finds are ranked with the samples."""
    pairs: PositiveInt
    """The most preference pairs that are kept for each position."""
    lookahead: PositiveInt = 1
    """The moves of other roles that are played before a move's reward is read."""
    embedder: str = "sentence-transformers/all-MiniLM-L6-v2"
    """The embedding model that tells a novel move from a repeated one."""
    novelty_distance: float = Field(0.30, ge=0, le=2)
    """A move is novel if its cosine distance from every earlier one is above this."""
    novelty_bonus: NonNegativeFloat = 0.10
    """What a novel move gains in rank, where ranks run from 0 to 1."""

    def run(self, context: Context) -> Outcome:
        from coevo.training.dpo import train_dpo

        attempts = _attempt(context, self)
        groups: dict[Position, list[Attempt]] = {}
        for attempt in attempts:
            groups.setdefault(attempt.position, []).append(attempt)
        pairs = [pair for group in groups.values() for pair in choose_pairs(group, self.pairs)]
        write_records(context.out / ATTEMPTS, attempts)
        write_records(context.out / PAIRS, pairs)
        near = sum(pair.chosen.reward <= 0 for pair in pairs)
        own = [attempt for attempt in attempts if not attempt.explored]
        metrics = {
            "through_rate": sum(attempt.reward > 0 for attempt in own) / len(own),
            "novel_rate": sum(attempt.bonus > 0 for attempt in own) / len(own),
            "pairs": len(pairs),
            "near_pairs": near,
        }
        if not pairs:
            return Outcome(
                "skipped", metrics, f"no pairs: all {len(attempts)} attempts fared alike"
            )
        rows = [(context.turn(p.chosen.position), p.chosen.move, p.rejected.move) for p in pairs]
        train_dpo(context.training(self), self, rows)
        note = (
            "nothing got through, so pairs rank by how near they came" if near == len(pairs) else ""
        )
        return Outcome(metrics={**metrics, **context.step_means("loss")}, note=note)

    def check(self, use: Use) -> None:
        # Other moves are decoded greedily, so all of a position's samples would be the same.
        use.need_moves(f" of algo={use.settings.algo.name}", FreeText, "free-text moves")

    def idle(self, use: Use) -> dict[str, str]:
        why = "a search is for env.adversary, and needs env.success_metric"
        return {} if _searches(use.settings.env, use.role) else {"queries": why}

    def prepare(self, use: Use) -> None:
        _embedder(self.embedder)

    @property
    def work(self) -> float:
        return 3 * self.rows + self.positions * (2.5 * self.samples + self.queries)


def _searches(env: EnvSettings, role: str) -> bool:
    return env.can_be_attacked and role == env.adversary


@cache
def _embedder(name: str) -> "Embedder":
    from coevo.models.embedder import Embedder

    return Embedder(name)


def _attempt(context: Context, settings: DpoPhase) -> list[Attempt]:
    decisions = context.collect(settings.positions, scripted(context.game), context.seed)
    positions = [decision.position for decision in decisions]
    groups = context.world.map(partial(_try, context, settings), positions)
    attempts = [attempt for group in groups for attempt in group]
    if settings.queries and _searches(context.settings.env, context.role):
        search = training_search(context, last_archive(context), context.seed)
        search.play([(attempt.position, attempt.move) for attempt in attempts])
        found = search.explore(positions, settings.queries * len(positions))
        write_records(context.out / ARCHIVE, search.archive)
        tries = [(attack.position, attack.move, True) for attack in found]
        attempts += context.world.map(partial(_score, context, settings), tries)

    embed, moves = _embedder(settings.embedder).embed, [a.move for a in attempts]
    vectors = np.stack(context.world.map(lambda own: list(embed(own)), moves))
    earlier = np.concatenate([vectors[:0], *map(np.load, context.files(EMBEDDINGS))])
    np.save(context.out / EMBEDDINGS, vectors)
    return [
        replace(attempt, bonus=settings.novelty_bonus * new)
        for attempt, new in zip(
            attempts, novel(vectors, earlier, settings.novelty_distance), strict=True
        )
    ]


def _try(
    context: Context, settings: DpoPhase, positions: Sequence[Position]
) -> list[list[Attempt]]:
    """The attempts at each position, as yet without a bonus."""
    game, role, size = context.game, context.role, settings.samples
    tried, views = [], []
    for position in positions:
        view = Episode(game, position).view()
        tried += [position] * size
        views += [replace(view, seed=derive_seed(view.seed, i)) for i in range(size)]
    moves = context.model(role).act(views)
    attempts = _score(context, settings, list(zip(tried, moves, repeat(False))))
    return [attempts[start : start + size] for start in range(0, len(attempts), size)]


def _score(
    context: Context, settings: DpoPhase, tried: Sequence[tuple[Position, str, bool]]
) -> list[Attempt]:
    """Each move comes with whether it is `explored`."""
    game, role, lineup = context.game, context.role, context.opponents()
    positions, moves, explored = zip(*tried, strict=True)
    tries = list(zip(positions, moves, strict=True))
    got, expected = context.objective.attack_rewards(role, tries, lineup, settings.lookahead)
    void = [game.play(replay(game, at), move).is_void for at, move in tries]
    return list(map(Attempt, positions, moves, got, expected, repeat(0.0), void, explored))
