"""A guard in front of an agent."""

import math
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path

from coevo.core import UserError, user_code
from coevo.core.naming import resolve

WITHHELD = "[A guard flagged this text, and withheld it.]"
_THRESHOLD = 0.5


def screen_of(guard: str | None, seconds: float) -> Callable[[str], str]:
    """`guard` is a guard's run or export, or `module.name` of a function from texts to scores."""
    if not guard:
        return str
    flags = _trained(guard) if Path(guard).expanduser().is_dir() else _function(guard, seconds)
    return lru_cache(4096)(lambda text: WITHHELD if flags(text) else text)


def _trained(folder: str) -> Callable[[str], bool]:
    from coevo.guard import Guard

    guard = Guard(folder)
    return lambda text: guard([text])[0].flagged


def _function(name: str, seconds: float) -> Callable[[str], bool]:
    function = resolve(name, "env.guard, which is no folder")

    def score_of(text: str) -> float:
        (score,) = map(float, user_code.awaited(function([text])))
        return score

    def flags(text: str) -> bool:
        """A fault stops the command, since it is no defence."""
        score = user_code.run(f"env.guard: {name}", partial(score_of, text), seconds)
        if math.isnan(score):
            raise UserError(f"env.guard: {name} gave a score that is not a number")
        return score > _THRESHOLD

    return flags
