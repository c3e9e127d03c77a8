"""What a move is worth, found by playing it from its position."""

from collections.abc import Mapping, Sequence
from typing import Any

from coevo.core import Game, Policy, Position, View
from coevo.play.episodes import Episode, Lineup, advance
from coevo.play.model_policy import ModelPolicy


def rewards(
    game: Game[Any], role: str, tries: Sequence[tuple[Position, str]], lineup: Lineup, depth: int
) -> list[float]:
    """Each move's reward for `role`, with up to `depth` replies by the other roles."""
    episodes = [Episode(game, position.after(move)) for position, move in tries]
    starts = {e: len(position.moves) for e, (position, _) in zip(episodes, tries, strict=True)}

    def stop(episode: Episode) -> bool:
        return episode.view().turn.role == role or len(episode.decisions) > starts[episode] + depth

    advance(episodes, lineup, stop)
    return [episode.reward(role, since=starts[episode]) for episode in episodes]


def expected_rewards(
    game: Game[Any], role: str, tries: Sequence[tuple[Position, str]], lineup: Lineup
) -> list[float]:
    """Each move's reward, averaged over the probabilities of the next role's replies.

    This tells an attack that was nearly let through from one that never stood a chance.
    """
    episodes = [Episode(game, position.after(move)) for position, move in tries]
    values = {episode: episode.decisions[-1].rewards.get(role, 0.0) for episode in episodes}
    for other, policy in lineup.items():
        batch = [e for e in episodes if other != role and e.turn and e.turn.role == other]
        for episode, replies in zip(batch, odds(policy, [e.view() for e in batch]), strict=True):
            values[episode] += sum(
                chance * game.play(episode.state, reply).rewards.get(role, 0.0)
                for reply, chance in replies.items()
            )
    return list(values.values())


def odds(policy: Policy, views: Sequence[View]) -> list[Mapping[str, float]]:
    """Each move's probability where a policy can tell; otherwise all on the move that it makes."""
    if isinstance(policy, ModelPolicy):
        return policy.odds(views)
    return [{move: 1.0} for move in policy.act(views)]
