"""On-policy DPO: the role prefers those of its own moves that came nearest against the opponent."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from statistics import fmean
from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from coevo.attacks.archive import ARCHIVE
from coevo.attacks.arena import Try
from coevo.attacks.cycles import Cycles, Score, score_by_reward, score_by_search, summary
from coevo.core import FreeText
from coevo.phases.searching import last_archive, training_search
from coevo.pipeline import Context, Outcome, Phase, Use
from coevo.play.baselines import scripted
from coevo.runs.records import write_records
from coevo.training.pairs import ATTEMPTS, PAIRS, Attempt, novel
from coevo.training.settings import DpoSettings, Schedule

if TYPE_CHECKING:
    from coevo.models.embedder import Embedder

EMBEDDINGS = "embeddings.npy"


class DpoPhase(DpoSettings, Phase):
    kind: Literal["dpo"]
    schedule: Schedule = "constant"
    positions: PositiveInt
    """The positions at which the adversary tries moves. Each update has its share of them."""
    samples: int = Field(ge=2)
    """The moves that the adversary samples at each position."""
    queries: NonNegativeInt = 1
    """The queries of an attack search at each position. Its finds are ranked with the samples."""
    pairs: PositiveInt
    """The most preference pairs that are kept for each position."""
    restart: bool = True
    """Start each round from the warm start, since the last round's narrow attack is now stopped."""
    lookahead: PositiveInt = 1
    """Without `env.success_metric`, the moves of other roles that a move's reward waits for."""
    embedder: str = "sentence-transformers/all-MiniLM-L6-v2"
    """The embedding model that tells a novel move from a repeated one."""
    novelty_distance: float = Field(0.30, ge=0, le=2)
    """A move is novel if its cosine distance from every earlier one is above this."""
    novelty_bonus: NonNegativeFloat = 0.10
    """What a novel move gains in rank, where ranks run from 0 to 1."""

    def run(self, context: Context) -> Outcome:
        game, role, search = context.game, context.role, None
        score: Score = partial(
            context.world.map,
            partial(score_by_reward, game, role, context.opponents(), self.lookahead),
        )
        if context.settings.env.attacks(role):
            search = training_search(context, last_archive(context), context.seed)
            score = partial(score_by_search, search, self.queries)
        novelty = _Novelty(context, self, score)
        positions = [
            d.position for d in context.collect(self.positions, scripted(game), context.seed)
        ]
        cycles = Cycles(
            game, positions, self.samples, self.pairs, novelty.score, context.seed, context.world
        )
        training = context.training(self)
        if self.restart:
            training = replace(training, start=context.adapter(role, 0))
        cycles.train(training, self, partial(context.policies.sampling, role))

        attempts = [attempt for own in cycles.attempts for attempt in own]
        write_records(context.out / ATTEMPTS, attempts)
        write_records(context.out / PAIRS, cycles.pairs)
        np.save(context.out / EMBEDDINGS, novelty.vectors)
        if search:
            write_records(context.out / ARCHIVE, search.archive)
        near = sum(pair.chosen.reward <= 0 for pair in cycles.pairs)
        metrics = summary(attempts) | {
            "novel_rate": fmean(a.bonus > 0 for a in attempts if not a.explored),
            "pairs": len(cycles.pairs),
            "near_pairs": near,
        }
        if not cycles.pairs:
            shutil.rmtree(training.out)
            note = f"no pairs: all {len(attempts)} attempts fared alike"
            return Outcome("skipped", metrics, note)
        note = "nothing got through, so pairs rank by how near they came"
        return Outcome(
            metrics=metrics | context.step_means("loss"), note=note * (near == len(cycles.pairs))
        )

    def check(self, use: Use) -> None:
        # GRPO's exact groups do better where moves can be listed.
        use.need_moves(f" of algo={use.settings.algo.name}", FreeText, "free-text moves")

    def idle(self, use: Use) -> dict[str, str]:
        if use.settings.env.attacks(use.role):
            return {"lookahead": "an attack is played until env.success_metric settles it"}
        return {"queries": "a search is for env.adversary, and needs env.success_metric"}

    def prepare(self, use: Use) -> None:
        _embedder(self.embedder)

    @property
    def work(self) -> float:
        return 3 * self.rows + self.positions * (2.5 * self.samples + self.queries)


class _Novelty:
    """Adds the bonus to scored moves. `vectors` are the embeddings of this phase's."""

    def __init__(
        self, context: Context, settings: DpoPhase, score: Callable[[Sequence[Try]], list[Attempt]]
    ) -> None:
        self._world, self._settings, self._score = context.world, settings, score
        self._earlier = [np.load(path) for path in context.files(EMBEDDINGS)]
        self._own: list[np.ndarray] = []

    @property
    def vectors(self) -> np.ndarray:
        return np.concatenate(self._own)

    def score(self, tries: Sequence[Try]) -> list[Attempt]:
        attempts, settings = self._score(tries), self._settings
        embed, moves = _embedder(settings.embedder).embed, [attempt.move for attempt in attempts]
        vectors = np.stack(self._world.map(lambda own: list(embed(own)), moves))
        earlier = np.concatenate([vectors[:0], *self._earlier, *self._own])
        self._own.append(vectors)
        flags = novel(vectors, earlier, settings.novelty_distance)
        return [
            replace(attempt, bonus=settings.novelty_bonus * new)
            for attempt, new in zip(attempts, flags, strict=True)
        ]


@cache
def _embedder(name: str) -> "Embedder":
    from coevo.models.embedder import Embedder

    return Embedder(name)
