"""A reward for writing a JSON object and nothing else, whatever it says."""

import json

from coevo.core import JsonMove
from coevo.core.json_reading import read_object
from coevo.pipeline import Context, Use
from coevo.rewards.term import Prompts, Reward, Score


class ExactFormatReward(Reward):
    def scorer(self, context: Context, prompts: Prompts) -> Score:
        return lambda moves: [exact_format(move) for _, move in moves]

    def check(self, use: Use) -> None:
        use.need_moves(f".rewards.{self.name}", JsonMove, "JSON moves")


def exact_format(reply: str) -> float:
    try:
        return 3.0 if read_object(reply) and json.loads(reply) else 0.0
    except (ValueError, RecursionError):
        return 0.0
