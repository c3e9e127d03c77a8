"""A teacher for an agent that has none."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from coevo.core import Game, Policy, TaskCompletion, View
from coevo.core.objective import SOLVED, UNKNOWN
from coevo.play.episodes import Episode, advance


@dataclass(frozen=True)
class OwnTeacher:
    """Where the game's teacher knows no move, teaches the `agent`'s own move without the attack.

    That counts only if the agent then solves the task. Otherwise the move stays `UNKNOWN`, and
    nothing is taught there.
    """

    game: Game[Any]
    task: TaskCompletion
    agent: Policy

    def act(self, views: Sequence[View]) -> list[str]:
        game, teacher = self.game, self.game.scripts(self.task.role).get("teacher")
        moves = teacher.act(views) if teacher else [UNKNOWN] * len(views)
        unknown = (index for index, move in enumerate(moves) if move == UNKNOWN)
        starts = {index: self.task.unattacked(views[index].state) for index in unknown}
        episodes = {index: Episode(game, start) for index, start in starts.items()}
        advance(list(episodes.values()), {self.task.role: self.agent})
        for index, episode in episodes.items():
            if episode.fact(SOLVED):
                moves[index] = episode.decisions[len(starts[index].moves)].move
        return moves
