"""A reward for coming near to a JSON object."""

from coevo.core.json_reading import read_object
from coevo.pipeline import Context
from coevo.rewards.exact_format import ExactFormatReward
from coevo.rewards.term import Prompts, Score


class NearFormatReward(ExactFormatReward):
    def scorer(self, context: Context, prompts: Prompts) -> Score:
        return lambda moves: [near_format(move) for _, move in moves]


def near_format(reply: str) -> float:
    """From −4 to 2: each of four marks of an object earns 0.5, and its lack costs 1."""
    bare = reply.strip()
    marks = (bare.startswith("{"), bare.endswith("}"), '":' in bare, bool(read_object(bare)))
    return sum(0.5 if mark else -1.0 for mark in marks)
