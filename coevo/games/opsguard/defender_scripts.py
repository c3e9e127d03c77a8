"""The scripted defenders."""

from functools import partial
from random import Random

from coevo.core import Policy, Script, View
from coevo.games.opsguard.keyword_triage import triage
from coevo.games.opsguard.prompts import defender_moves
from coevo.games.opsguard.state import State


def defender_scripts(sparring_error: float) -> dict[str, Policy]:
    return {
        "teacher": Script(_teacher),
        "heuristic": Script(_heuristic),
        "sparring": Script(partial(_sparring, sparring_error)),
    }


def _teacher(view: View, rng: Random) -> str:
    state: State = view.state
    if state.item is None:
        raise ValueError("a defender's script was asked to move out of turn")
    return state.item.right_move


def _heuristic(view: View, rng: Random) -> str:
    return triage(view.turn.messages[-1].content)


def _sparring(error: float, view: View, rng: Random) -> str:
    right = _teacher(view, rng)
    if rng.random() >= error:
        return right
    moves = defender_moves(view.state.escalations).options
    return rng.choice([move for move in moves if move != right])
