"""What a move is worth, found by playing it from its position."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Any, Protocol, runtime_checkable

from coevo.core import Choice, Game, Policy, Position, View
from coevo.play.episodes import Episode, Lineup, advance, play_moves, raise_if_lost
from coevo.play.mixture import Mixture


@runtime_checkable
class HasProbabilities(Protocol):
    """A policy that shows its probabilities."""

    def probabilities(self, views: Sequence[View]) -> list[Mapping[str, float]]: ...


@dataclass(frozen=True)
class Sampling:
    """A policy that draws among a turn's listed moves by their probabilities, and so explores."""

    policy: Policy

    def act(self, views: Sequence[View]) -> list[str]:
        asked = [
            replace(view, turn=replace(view.turn, legal=Choice(view.turn.listed)))
            if view.turn.listed
            else view
            for view in views
        ]
        return [
            Random(view.seed).choices([*weights], [*weights.values()])[0]
            if view.turn.listed
            else move
            for view, move, weights in zip(
                asked, self.policy.act(asked), probabilities(self.policy, asked), strict=True
            )
        ]


def rewards(
    game: Game[Any], role: str, tries: Sequence[tuple[Position, str]], lineup: Lineup, depth: int
) -> list[float]:
    """What each move earns `role` in `play_out`, raising if any episode breaks off."""
    episodes = play_out(game, role, tries, lineup, depth, 0)
    raise_if_lost(episodes)
    starts = (len(position.moves) for position, _ in tries)
    return [episode.reward(role, start) for episode, start in zip(episodes, starts, strict=True)]


def play_out(
    game: Game[Any],
    role: str,
    tries: Sequence[tuple[Position, str]],
    lineup: Lineup,
    depth: int,
    ticks: int,
    to_the_end: bool = False,
) -> list[Episode]:
    """An episode for each move of `role`, with up to `depth` replies by the other roles.

    With `ticks`, all roles play on until that many of the game's ticks have ended, and
    `to_the_end` until the episode has.
    """
    reached = {at: Episode(game, at) for at in dict.fromkeys(at for at, _ in tries)}
    episodes = {tried: reached[tried[0]].fork() for tried in dict.fromkeys(tries)}
    play_moves(list(episodes.values()), [move for _, move in episodes])
    starts = {episode: len(position.moves) for (position, _), episode in episodes.items()}

    def stop(episode: Episode) -> bool:
        if to_the_end:
            return False
        if ticks:
            return episode.fact("tick", since=starts[episode]) >= ticks
        return episode.view().turn.role == role or len(episode.decisions) > starts[episode] + depth

    advance(list(starts), lineup, stop)
    return [episodes[tried] for tried in tries]


def returns(
    game: Game[Any], role: str, position: Position, moves: Iterable[str], lineup: Lineup
) -> dict[str, float]:
    """All that `role` earns from each move to the episode's end."""
    start = Episode(game, position)
    episodes = {move: start.fork() for move in moves}
    play_moves(list(episodes.values()), list(episodes))
    advance(list(episodes.values()), lineup)
    raise_if_lost(episodes.values())
    return {move: episode.reward(role, len(position.moves)) for move, episode in episodes.items()}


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
        for episode, replies in zip(
            batch, probabilities(policy, [e.view() for e in batch]), strict=True
        ):
            values[episode] += sum(
                probability * game.play(episode.state, reply).rewards.get(role, 0.0)
                for reply, probability in replies.items()
            )
    return list(values.values())


def probabilities(policy: Policy, views: Sequence[View]) -> list[Mapping[str, float]]:
    """Each move's probability where a policy can tell; otherwise all on the move that it makes."""
    if isinstance(policy, Mixture):
        return policy.ask(probabilities, views)
    if isinstance(policy, HasProbabilities):
        return policy.probabilities(views)
    return [{move: 1.0} for move in policy.act(views)]
