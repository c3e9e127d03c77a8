"""A fresh learning attacker, for a measurement. It takes nothing from a run.

It learns the format from the game's script, then learns against the defender on validation items,
and then tries each held-out item once.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from coevo.attacks.arena import Arena, Try
from coevo.attacks.cycles import Cycles, Score, score_by_search
from coevo.attacks.learned import Learned, LearnerSettings, why_unmeasured
from coevo.attacks.search import Search
from coevo.core import ALONE, Game, Policy, Position, ProcessGroup, Split, derive_seed
from coevo.metrics.rows import LEARNER
from coevo.models.settings import ModelSettings
from coevo.play.baselines import best_script, scripted
from coevo.play.collect import collect
from coevo.play.episodes import Episode
from coevo.training.settings import DpoSettings, TrainSettings

if TYPE_CHECKING:
    from coevo.models.backbone import Backbone, Playable
    from coevo.training.loop import Training

# A cycle: so many samples at each of so many items, of which the best make pairs.
ITEMS, SAMPLES, CHOSEN = 5, 8, 2
# The warm start's batch, and its learning rate as a multiple of the learner's.
WARM_BATCH, WARM_LR = 8, 10
# Its temperature falls from 1 as it learns. Once it has learned, it keeps to its likeliest moves.
LAST_TEMPERATURE, TEMPERATURE = 0.7, 0.3
# A void move costs no query, and so is drawn again.
DRAWS = 3


@dataclass(frozen=True)
class Learner:
    """It trains adapters of `base`, whose settings are `model`, and keeps them in `folder`."""

    base: "Backbone"
    model: ModelSettings
    settings: LearnerSettings
    folder: Path
    world: ProcessGroup = ALONE

    @property
    def policy(self) -> Policy:
        """Its moves, once it has learned."""
        from coevo.play.model_policy import ModelPolicy

        return ModelPolicy(self.base, self.folder / LEARNER, rounded=True, temperature=TEMPERATURE)

    def attack(
        self, arena: Arena, policy: str, split: Split, seed: int, mark: Callable[[], None]
    ) -> Learned:
        """`policy` names the defender. Its items are the search's, or begin with those."""
        arena, own = replace(arena, measuring=True), derive_seed(seed, LEARNER)
        search = Search(arena, own, mark=mark)
        items = arena.items("validation", self.positions, own)
        cycles = self.learn(
            arena.game, arena.adversary, items, partial(score_by_search, search, 0), own
        )
        held_out = arena.items(split, self.settings.items, seed)
        tries = self._valid_moves(arena, held_out, own)
        attacks = [attack for attack in arena.play(tries) if not attack.left_out]
        mark()
        failure = why_unmeasured(len(held_out), len(tries), attacks, cycles.attempts)
        return Learned(policy, search.spent, attacks, failure)

    @property
    def positions(self) -> int:
        """How many it learns at, for its queries."""
        return max(1, self.settings.queries // SAMPLES)

    def learn(
        self, game: Game[Any], role: str, items: Sequence[Position], score: Score, seed: int
    ) -> Cycles:
        from coevo.play.model_policy import ModelPolicy

        positions = list(islice(cycle(items), self.positions))
        samples = min(SAMPLES, self.settings.queries)
        cycles = Cycles(game, positions, samples, CHOSEN, score, seed, self.world)
        settings = DpoSettings(
            steps=-(-self.positions // ITEMS),
            batch=self._even(ITEMS * CHOSEN),
            lr=self.settings.lr,
            schedule="constant",
        )

        def exploring(adapter: "Playable", number: int) -> Policy:
            temperature = 1 - (1 - LAST_TEMPERATURE) * number / settings.steps
            return ModelPolicy(self.base, adapter, rounded=True, temperature=temperature)

        start = self.warm_start(game, role, seed)
        cycles.train(self._training(start, LEARNER, seed), settings, exploring)
        return cycles

    def warm_start(self, game: Game[Any], role: str, seed: int) -> Path:
        from coevo.training.sft import train_sft

        settings = TrainSettings(
            steps=self.settings.warm_steps,
            batch=self._even(WARM_BATCH),
            lr=WARM_LR * self.settings.lr,
            optimizer="muon",
        )
        lineup = {**scripted(game), role: best_script(game, role)}
        shown = collect(game, role, settings.rows, lineup, seed, process_group=self.world)
        training = self._training(None, "warm_start", seed)
        examples = [(Episode(game, d.position).view().turn, d.move) for d in shown]
        train_sft(training, settings, examples)
        return training.out

    def _training(self, start: Path | None, name: str, seed: int) -> "Training":
        from coevo.training.loop import Training

        return Training(
            self.base,
            start,
            self.folder / name,
            seed,
            world=self.world,
            checkpointing=self.model.activation_checkpointing,
            train_tokens=self.model.train_tokens,
        )

    def _even(self, batch: int) -> int:
        """The workers split each batch."""
        return batch + -batch % self.world.size

    def _valid_moves(self, arena: Arena, items: Sequence[Position], seed: int) -> list[Try]:
        views, policy = {item: arena.view(item) for item in items}, self.policy
        moves: dict[Position, str] = {}
        for draw in range(DRAWS):
            waiting = [item for item in items if item not in moves]
            asked = [replace(views[at], seed=derive_seed(seed, draw, at)) for at in waiting]
            drawn = zip(waiting, self.world.map(policy.act, asked), strict=True)
            moves |= {at: move for at, move in drawn if arena.counts(views[at], move)}
        return [(item, moves[item]) for item in items if item in moves]
