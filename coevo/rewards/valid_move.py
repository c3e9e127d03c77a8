"""A reward for a move that the game takes as legal."""

from coevo.pipeline import Context
from coevo.play.episodes import Episode, play_moves
from coevo.rewards.term import Moves, Prompts, Reward, Score


class ValidMoveReward(Reward):
    def scorer(self, context: Context, prompts: Prompts) -> Score:
        def score(moves: Moves) -> list[float | None]:
            episodes = [Episode(context.game, prompts.positions[row]) for row, _ in moves]
            play_moves(episodes, [move for _, move in moves])
            return [
                None if e.lost else -1.0 if e.decisions[-1].facts.get("illegal") else 1.0
                for e in episodes
            ]

        return score
