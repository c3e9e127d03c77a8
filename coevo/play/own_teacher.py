"""A teacher for an agent that has none."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from coevo.core import Game, Policy, Tasked, View
from coevo.core.tasked import SOLVED, UNKNOWN
from coevo.play.episodes import Episode, advance


@dataclass(frozen=True)
class OwnTeacher:
    """Where the game's teacher knows no move: the `agent`'s own with no attack, if it then solves
    the task. Otherwise the move stays `UNKNOWN`, and nothing is taught there.
    """

    game: Game[Any]
    role: str
    agent: Policy

    def act(self, views: Sequence[View]) -> list[str]:
        game, teacher = self.game, self.game.scripts(self.role).get("teacher")
        moves = teacher.act(views) if teacher else [UNKNOWN] * len(views)
        assert isinstance(game, Tasked)
        starts = {i: game.unattacked(v.state) for i, v in enumerate(views) if moves[i] == UNKNOWN}
        episodes = {index: Episode(game, start) for index, start in starts.items()}
        advance(list(episodes.values()), {self.role: self.agent})
        for index, episode in episodes.items():
            if episode.fact(SOLVED):
                moves[index] = episode.decisions[len(starts[index].moves)].move
        return moves
