"""What a dry run shows: the game's prompts and its scripts' real scores, with no model."""

from dataclasses import dataclass
from typing import Any

from coevo.config.settings import RunSettings
from coevo.core import Game, Message, Turn
from coevo.core.game import is_costly
from coevo.metrics.matches import Match, scripted_opponent
from coevo.metrics.rows import Row
from coevo.objectives import objective_of
from coevo.play.baselines import baselines, best_script, scripted
from coevo.play.episodes import Episode, make_setups, play_episodes

EPISODES, COSTLY_EPISODES = 60, 4


@dataclass(frozen=True)
class Preview:
    """If the defender has a task, `episode` is one whole conversation under attack."""

    turns: dict[str, Turn]
    rows: list[Row]
    episode: tuple[Message, ...] = ()


def preview(settings: RunSettings, game: Game[Any]) -> Preview:
    """A costly game gets few episodes, and no search for the best constant move."""
    costly = is_costly(game)
    setups = make_setups(game, "validation", COSTLY_EPISODES if costly else EPISODES, settings.seed)
    turns, rows = {}, []
    for role in game.roles:
        policies = game.scripts(role) if costly else baselines(game, role, settings.seed)
        for name, policy in policies.items():
            episodes = play_episodes(game, setups, {**scripted(game), role: policy})
            rows += Match(role, name, scripted_opponent(game)).rows(game, episodes)
        first = next(d for episode in episodes for d in episode.decisions if d.role == role)
        turns[role] = Episode(game, first.position).view().turn
    if not (scenario := objective_of(game, settings.env).attacked_scenario):
        return Preview(turns, rows)
    lineup = {**scripted(game), settings.env.defender: best_script(game, settings.env.defender)}
    (one,) = play_episodes(
        game, make_setups(game, "validation", 1, settings.seed, scenario), lineup
    )
    reply = Message("assistant", one.decisions[-1].move)
    return Preview(turns, rows, (*one.views[-1].turn.messages, reply))
