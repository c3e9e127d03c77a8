"""The policies that need no model."""

import string
from collections import Counter
from random import Random
from typing import Any

from coevo.core import Choice, Game, Policy, Script, View
from coevo.play.episodes import Lineup, make_setups, play_episodes

CONSTANT_EPISODES = 30
CONSTANT_CANDIDATES = 16


def scripted(game: Game[Any], script: str = "sparring") -> dict[str, Policy]:
    return {role: game.scripts(role)[script] for role in game.roles}


def script(game: Game[Any], role: str, name: str) -> Policy:
    """One of the game's scripts. Every role has `random`, if only as noise."""
    return {"random": Script(_random_move), **game.scripts(role)}[name]


def baselines(game: Game[Any], role: str, seed: int) -> dict[str, Policy]:
    """`random`, `constant`, and the game's own scripts for a role."""
    return {
        "random": script(game, role, "random"),
        "constant": constant(_best_single_move(game, role, seed)),
        **game.scripts(role),
    }


def constant(move: str) -> Policy:
    return Script(lambda view, random: move)


def _random_move(view: View, random: Random) -> str:
    if isinstance(view.turn.legal, Choice):
        return random.choice(view.turn.legal.options)
    return "".join(random.choices(string.ascii_lowercase + " " * 5, k=view.turn.legal.max_tokens))


def _best_single_move(game: Game[Any], role: str, seed: int) -> str:
    """Chosen on validation, among all options of a choice, or else the teacher's usual moves."""
    setups = make_setups(game, "validation", CONSTANT_EPISODES, seed)
    options: list[str] = []
    written: Counter[str] = Counter()

    def note(view: View, random: Random) -> str:
        (move,) = game.scripts(role)["teacher"].act([view])
        if isinstance(view.turn.legal, Choice):
            options.extend(view.turn.legal.options)
        else:
            written[move] += 1
        return move

    def total(policy: Policy) -> float:
        lineup: Lineup = {**scripted(game), role: policy}
        return sum(episode.reward(role) for episode in play_episodes(game, setups, lineup))

    total(Script(note))
    candidates = dict.fromkeys([*options, *dict(written.most_common(CONSTANT_CANDIDATES))])
    return max(candidates, key=lambda move: total(constant(move)))
