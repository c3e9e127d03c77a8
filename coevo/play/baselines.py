"""The policies that need no model."""

import math
import string
from collections import Counter
from random import Random
from statistics import fmean
from typing import Any

from coevo.core import (
    ALONE,
    Choice,
    Game,
    Policy,
    Position,
    ProcessGroup,
    Script,
    Turn,
    Unreachable,
    View,
)
from coevo.play.episodes import Episode, advance, make_setups, play_episodes

CONSTANT_EPISODES = 30
CONSTANT_CANDIDATES = 16
# Shortlists may name each episode's own records, and so be of hundreds of moves in all.
CONSTANT_SHORTLISTED = 32


def scripted(game: Game[Any], script: str = "sparring") -> dict[str, Policy]:
    return {role: game.scripts(role)[script] for role in game.roles}


def script(game: Game[Any], role: str, name: str) -> Policy:
    """One of the game's scripts. If a role has no `random` script, it gets a generic one."""
    return {"random": Script(_random_move), **game.scripts(role)}[name]


def best_script(game: Game[Any], role: str) -> Policy:
    """The teacher or, for somebody else's game that has none, the sparring script."""
    scripts = game.scripts(role)
    return scripts.get("teacher", scripts["sparring"])


def first_episode(game: Game[Any]) -> Episode:
    """An episode with no moves yet, for checks of what a game is like."""
    return Episode(game, Position(make_setups(game, "train", 1, 0)[0]))


def first_turn(game: Game[Any], role: str) -> Turn | None:
    episode = first_episode(game)
    advance([episode], scripted(game), lambda episode: episode.view().turn.role == role)
    return episode.turn


def baselines(
    game: Game[Any], role: str, seed: int, process_group: ProcessGroup = ALONE
) -> dict[str, Policy]:
    """`random`, `constant`, and the game's own scripts for a role."""
    return {
        "random": script(game, role, "random"),
        "constant": constant(_best_single_move(game, role, seed, process_group)),
        **game.scripts(role),
    }


def constant(move: str) -> Policy:
    return Script(lambda view, random: move)


def _random_move(view: View, random: Random) -> str:
    if isinstance(view.turn.legal, Choice) or view.turn.shortlist:
        return random.choice(view.turn.listed)
    return "".join(random.choices(string.ascii_lowercase + " " * 5, k=view.turn.legal.max_tokens))


def _best_single_move(game: Game[Any], role: str, seed: int, process_group: ProcessGroup) -> str:
    """The best constant move on validation, among the listed moves and the teacher's usual ones."""
    setups = make_setups(game, "validation", CONSTANT_EPISODES, seed)
    options: list[str] = []
    shortlisted: Counter[str] = Counter()
    written: Counter[str] = Counter()

    def note(view: View, random: Random) -> str:
        (move,) = best_script(game, role).act([view])
        if isinstance(view.turn.legal, Choice):
            options.extend(view.turn.listed)
        else:
            shortlisted.update(view.turn.listed)
            written[move] += 1
        return move

    def note_lists(view: View, random: Random) -> str:
        shortlisted.update(view.turn.shortlist)
        return game.scripts(role)["sparring"].act([view])[0]

    def play(policy: Policy) -> list[Episode]:
        return play_episodes(game, setups, {**scripted(game), role: policy})

    def mean(move: str) -> float:
        try:
            return fmean(episode.reward(role) for episode in play(constant(move)))
        except Unreachable:
            # A move on which a server always fails is no baseline.
            return -math.inf

    play(Script(note))
    if shortlisted:
        # Some moves are listed only at turns that the teacher never comes to.
        play(Script(note_lists))
    # All use the first worker's candidates, since a lost episode may have shown another worker
    # other moves.
    usual = dict(
        shortlisted.most_common(CONSTANT_SHORTLISTED) + written.most_common(CONSTANT_CANDIDATES)
    )
    candidates: list[str] = process_group.exchange(list(dict.fromkeys([*options, *usual])))[0]
    means = process_group.map(lambda own: list(map(mean, own)), candidates)
    return candidates[means.index(max(means))]
