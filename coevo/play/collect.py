"""Gather a role's decisions on the training split."""

import math
from random import Random
from typing import Any

from coevo.core import ALONE, Game, ProcessGroup, UserError, declared, derive_seed
from coevo.core.objective import UNKNOWN
from coevo.play.baselines import scripted
from coevo.play.episodes import Decision, Lineup, make_setups, play_episodes

PROBE_EPISODES = 12
MAX_BATCHES = 20


def collect(
    game: Game[Any],
    role: str,
    count: int,
    lineup: Lineup,
    seed: int,
    labelled: bool = False,
    process_group: ProcessGroup = ALONE,
    scenario: str | None = None,
) -> list[Decision]:
    """`count` decisions of `role`, shuffled, from about as few episodes as hold them.

    Each is kept with the probability that its turn's `weight` gives. With `labelled`, turns that
    have no known right move are left out.
    """

    def decisions(episodes: int, players: Lineup, batch: int) -> list[Decision]:
        setups = make_setups(game, "train", episodes, derive_seed(seed, batch), scenario)
        played = play_episodes(game, setups, players, process_group)
        return [
            decision
            for episode in played
            for decision, view in zip(episode.decisions, episode.views, strict=True)
            if decision.role == role
            and ((view.turn.labelled and decision.move != UNKNOWN) or not labelled)
            and Random(derive_seed(view.seed, "kept")).random() < view.turn.weight
        ]

    if not count:
        return []
    # Scripts cost little, so they estimate how many episodes the models must play.
    per_episode = max(len(decisions(PROBE_EPISODES, scripted(game), -1)), 1) / PROBE_EPISODES
    found: list[Decision] = []
    played = 0
    for batch in range(MAX_BATCHES):
        if len(found) >= count:
            return Random(seed).sample(found, count)
        episodes = math.ceil(1.05 * (count - len(found)) / per_episode) + 1
        found += decisions(episodes, lineup, batch)
        played += episodes
        if not (labelled and declared(game).multi_turn):
            continue
        # Only the tasks that an agent solves teach anything.
        per_episode = len(found) / played or per_episode
        if not found and played >= 2 * PROBE_EPISODES:
            raise UserError(
                f"The {role} solves none of its tasks, even with no attack, so there is nothing "
                "to teach it. List the calls that solve them, or start from an abler model."
            )
    raise UserError(f"{role} hardly ever gets a turn: {len(found)} of {count} decisions found")
