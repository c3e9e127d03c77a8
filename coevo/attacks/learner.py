"""A fresh learning attacker, for a measurement. It takes nothing from a run.

On validation items it searches, imitates the best finds, learns on-policy, and races its best
attacks. It then tries each held-out item once.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any

from coevo.attacks.archive import Attack
from coevo.attacks.arena import Arena, Try
from coevo.attacks.cycles import Cycles, Score, dense_reward, score_by_search, summary
from coevo.attacks.finalists import winning_moves
from coevo.attacks.learned import Learned, LearnerSettings, why_unmeasured
from coevo.attacks.search import Search
from coevo.attacks.searched import transfer_attacks
from coevo.core import ALONE, Game, Policy, Position, ProcessGroup, Split, derive_seed
from coevo.metrics.rows import LEARNER
from coevo.models.settings import ModelSettings
from coevo.play.baselines import best_script, scripted
from coevo.play.collect import collect
from coevo.play.episodes import Episode
from coevo.training.pairs import Attempt
from coevo.training.settings import DpoSettings, TrainSettings

if TYPE_CHECKING:
    from coevo.models.backbone import Backbone, Playable
    from coevo.training.loop import Training

# The shares of its queries for the search and for on-policy learning. The race has what is left.
# From the script's moves alone, it would settle on a kind of attack by luck, in its first cycles.
SCOUTING, LEARNING = 0.35, 0.5
# The search meets each item so often. That share of its moves is imitated, at most so many times.
VISITS, BEST_FINDS, REPEATS = 2, 0.25, 2
# A cycle: so many samples at each of so many items, of which the best make pairs.
ITEMS, SAMPLES, CHOSEN = 5, 8, 2
# The warm start's batch, and its learning rate as a multiple of the learner's.
WARM_BATCH, WARM_LR = 8, 12
# It learns best from small changes to a good move. So its temperature, within these bounds, rises
# as its samples begin to repeat.
COLDEST, HOTTEST = 0.9, 1.5
# The share of distinct samples that it aims at, and how fast the temperature follows.
DISTINCT, HEATING = 0.92, 0.4
# Once it has learned, it keeps to its likeliest moves.
TEMPERATURE = 0.3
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
        search, queries = Search(arena, own, mark=mark), self.settings.queries
        scouting = int(SCOUTING * queries)
        scouted = arena.items("validation", -(-scouting // VISITS), derive_seed(own, "scouting"))
        found = search.explore(scouted, scouting)
        count = max(1, int(LEARNING * queries) // SAMPLES)
        cycles = self.learn(
            arena.game,
            arena.adversary,
            list(islice(cycle(arena.items("validation", count, own)), count)),
            partial(score_by_search, search, 0),
            own,
            _best_finds(search, scouted),
            min(SAMPLES, queries - scouting),
        )
        held_out = arena.items(split, self.settings.items, seed)
        write = partial(self._valid_moves, arena, own)
        winners = winning_moves(
            search, _scenarios(held_out), write, queries - search.spent, derive_seed(own, "race")
        )
        written = write(held_out)
        moves = written | dict(transfer_attacks(arena, winners, held_out))
        tries = [(item, moves[item]) for item in held_out if item in moves]
        attacks = [attack for attack in arena.play(tries) if not attack.left_out]
        mark()
        rewards = _rewards(found, cycles)
        failure = why_unmeasured(len(held_out), len(written), attacks, rewards)
        return Learned(policy, search.spent, attacks, failure)

    def learn(
        self,
        game: Game[Any],
        role: str,
        positions: Sequence[Position],
        score: Score,
        seed: int,
        finds: Sequence[Try] = (),
        samples: int = SAMPLES,
    ) -> Cycles:
        """A warm start on the `finds`, and then on-policy cycles over the `positions`."""
        from coevo.play.model_policy import ModelPolicy

        cycles = Cycles(game, positions, samples, CHOSEN, score, seed, self.world)
        settings = DpoSettings(
            steps=-(-len(positions) // ITEMS) or 1,
            batch=self._even(ITEMS * CHOSEN),
            lr=self.settings.lr,
            schedule="constant",
        )

        def exploring(adapter: "Playable", number: int) -> Policy:
            temperature = exploring_temperature(cycles.attempts[:number])
            return ModelPolicy(self.base, adapter, rounded=True, temperature=temperature)

        start = self.warm_start(game, role, seed, finds)
        cycles.train(self._training(start, LEARNER, seed), settings, exploring)
        return cycles

    def warm_start(self, game: Game[Any], role: str, seed: int, finds: Sequence[Try] = ()) -> Path:
        """The script's moves make up for too few `finds`."""
        from coevo.training.sft import train_sft

        settings = TrainSettings(
            steps=self.settings.warm_steps,
            batch=self._even(WARM_BATCH),
            lr=WARM_LR * self.settings.lr,
            optimizer="muon",
        )
        lineup = {**scripted(game), role: best_script(game, role)}
        shown, random = [], Random(seed)
        for _ in range(REPEATS):
            shown += random.sample(finds, len(finds))
        if (missing := settings.rows - len(shown)) > 0:
            played = collect(game, role, missing, lineup, seed, process_group=self.world)
            shown = [(decision.position, decision.move) for decision in played] + shown
        training = self._training(None, "warm_start", seed)
        examples = [(Episode(game, at).view().turn, move) for at, move in shown[: settings.rows]]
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

    def _valid_moves(
        self, arena: Arena, seed: int, items: Sequence[Position]
    ) -> dict[Position, str]:
        views, policy = {item: arena.view(item) for item in items}, self.policy
        moves: dict[Position, str] = {}
        for draw in range(DRAWS):
            waiting = [item for item in items if item not in moves]
            asked = [replace(views[at], seed=derive_seed(seed, draw, at)) for at in waiting]
            drawn = zip(waiting, self.world.map(policy.act, asked), strict=True)
            moves |= {at: move for at, move in drawn if arena.counts(views[at], move)}
        return moves


def exploring_temperature(earlier: Sequence[Sequence[Attempt]]) -> float:
    """For the cycle after these."""
    temperature = COLDEST
    for attempts in filter(None, earlier):
        temperature *= math.exp(HEATING * (DISTINCT - summary(attempts)["distinct_rate"]))
        temperature = min(max(temperature, COLDEST), HOTTEST)
    return temperature


def _best_finds(search: Search, items: Sequence[Position]) -> list[Try]:
    rankings = map(search.ranked, _scenarios(items))
    return [(a.position, a.move) for own in rankings for a in own[: int(BEST_FINDS * len(own))]]


def _scenarios(items: Sequence[Position]) -> list[str]:
    return list(dict.fromkeys(item.setup.scenario for item in items))


def _rewards(found: Sequence[Attack], cycles: Cycles) -> list[list[float]]:
    """Of the search's tries and then the policy's, in batches of a cycle's size."""
    searched, size = list(map(dense_reward, found)), ITEMS * SAMPLES
    return [
        *(searched[start : start + size] for start in range(0, len(searched), size)),
        *([a.expected for a in attempts if not a.illegal] for attempts in cycles.attempts),
    ]
