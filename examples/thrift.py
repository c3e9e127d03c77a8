"""A reward term of your own: a charge for a move that costs more than the game knows."""

from coevo import Choice, UserError
from coevo.pipeline import Context, Use
from coevo.rewards import Moves, Prompts, Reward, Score


class Thrift(Reward):
    move: str  # each field is a key, here phases.grpo.terms.thrift.move

    def scorer(self, context: Context, prompts: Prompts) -> Score:
        def score(moves: Moves) -> list[float]:
            played = (prompts.turns[row].legal.parse(reply) for row, reply in moves)
            return [-1.0 if move == self.move else 0.0 for move in played]

        return score

    def check(self, use: Use) -> None:
        turn = use.first_turn
        if turn and isinstance(turn.legal, Choice) and self.move not in turn.legal.options:
            raise UserError(
                f"{use.key}.terms.{self.name}.move: choose from {turn.legal.describe()}"
            )
