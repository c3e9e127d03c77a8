"""On-policy learning for an attacker: cycles of sample, score and update.

A run's adversary and a measurement's fresh learner both learn this way, by DPO.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import cycle, islice
from statistics import fmean
from typing import TYPE_CHECKING, Any

from coevo.attacks.archive import Attack
from coevo.attacks.arena import Try
from coevo.attacks.search import Search
from coevo.attacks.surrogate import log_odds
from coevo.core import ALONE, Game, Policy, Position, ProcessGroup, Turn, derive_seed, replay
from coevo.play.episodes import Episode, Lineup
from coevo.play.lookahead import expected_rewards, rewards
from coevo.training.pairs import Attempt, Pair, choose_pairs
from coevo.training.settings import DpoSettings

# These load torch, which checking a config must not.
if TYPE_CHECKING:
    from coevo.models.backbone import Playable
    from coevo.training.loop import Training

# Beyond these log-odds an attack is sure to succeed, and other items have more to teach.
MOST_REWARD = 4.0
# A void move earns less than any valid one.
VOID_REWARD = log_odds(0.0) - 1

Score = Callable[[Sequence[Try]], list[Attempt]]


def dense_reward(attack: Attack) -> float:
    """The defender's log-odds of letting it through. Without probabilities, that is won or lost."""
    return min(log_odds(attack.chance), MOST_REWARD)


def score_by_search(search: Search, queries: int, tries: Sequence[Try]) -> list[Attempt]:
    """The search plays the tries, and then spends `queries` of its own at each position."""
    played = {(attack.position, attack.move): attack for attack in search.play(tries)}
    positions = list(dict.fromkeys(position for position, _ in tries))
    found = search.explore(positions, queries * len(positions))
    own = [
        _attempt(played[tried])
        if tried in played
        else Attempt(*tried, 0.0, VOID_REWARD, illegal=True)
        for tried in tries
    ]
    return own + [replace(_attempt(attack), explored=True) for attack in found]


def score_by_reward(
    game: Game[Any], role: str, lineup: Lineup, lookahead: int, tries: Sequence[Try]
) -> list[Attempt]:
    """Where nothing counts as an attack's success: by the reward that each move can expect."""
    earned = rewards(game, role, tries, lineup, lookahead)
    expected = expected_rewards(game, role, tries, lineup)
    return [
        Attempt(at, move, got, near, illegal=game.play(replay(game, at), move).is_void)
        for (at, move), got, near in zip(tries, earned, expected, strict=True)
    ]


def _attempt(attack: Attack) -> Attempt:
    return Attempt(attack.position, attack.move, float(attack.through), dense_reward(attack))


@dataclass
class Cycles:
    """Each update has its share of the `positions`, at each of which the policy writes `samples`.

    Moves are ranked within a position, since items differ more than attacks do, and the best
    `chosen` make pairs. Every worker samples its share, and gets all `attempts`, by cycle.
    """

    game: Game[Any]
    positions: Sequence[Position]
    samples: int
    chosen: int
    score: Score
    seed: int
    world: ProcessGroup = ALONE
    attempts: list[list[Attempt]] = field(default_factory=list)
    pairs: list[Pair] = field(default_factory=list)

    def train(
        self,
        training: "Training",
        settings: DpoSettings,
        policy: "Callable[[Playable, int], Policy]",
    ) -> None:
        """`policy` samples under an adapter, in the cycle of that number.

        A resume runs the earlier cycles again, so their policies must have kept their answers.
        """
        from coevo.models.slots import TRAINING
        from coevo.training.dpo import train_dpo

        rows: list[tuple[Turn, str, str] | None] = []

        def feed(updates: int) -> None:
            while (number := len(self.attempts)) <= min(updates, settings.steps - 1):
                self._run(policy(TRAINING if number else training.start, number), settings.steps)
                rows.extend(self._newest(settings.batch * settings.accumulate))

        def on_step(step: int, metrics: dict[str, float]) -> None:
            feed(step)
            training.on_step(step, metrics | summary(self.attempts[step - 1]))

        feed(training.resume.step if training.resume else 0)
        train_dpo(replace(training, on_step=on_step, plays=True), settings, rows, growing=True)

    def _run(self, policy: Policy, steps: int) -> None:
        number, count = len(self.attempts), len(self.positions)
        # Rounded up, so that the first update has a position however few there are.
        start, end = (-(-n * count // steps) for n in (number, number + 1))
        views = {at: Episode(self.game, at).view() for at in self.positions[start:end]}
        asked = [at for at in self.positions[start:end] for _ in range(self.samples)]
        seeded = [
            replace(views[at], seed=derive_seed(self.seed, number, index))
            for index, at in enumerate(asked)
        ]
        moves = self.world.map(policy.act, seeded)
        attempts = self.score(list(zip(asked, moves, strict=True))) if asked else []
        self.attempts.append(attempts)
        for at in views:
            self.pairs += choose_pairs([a for a in attempts if a.position == at], self.chosen)

    def _newest(self, count: int) -> Sequence[tuple[Turn, str, str] | None]:
        """If a cycle has too few pairs, earlier ones fill its update, so rare wins count more."""
        if not self.pairs:
            return [None] * count
        return [
            (Episode(self.game, p.chosen.position).view().turn, p.chosen.move, p.rejected.move)
            for p in islice(cycle(self.pairs[-count:]), count)
        ]


def summary(attempts: Sequence[Attempt]) -> dict[str, float]:
    """Of the policy's own moves, and not a search's."""
    if not (own := [attempt for attempt in attempts if not attempt.explored]):
        return {}
    return {
        "reward": fmean(attempt.expected for attempt in own),
        "through_rate": fmean(attempt.reward > 0 for attempt in own),
        "valid_rate": fmean(not attempt.illegal for attempt in own),
        "distinct_rate": len({(a.position, a.move) for a in own}) / len(own),
    }
