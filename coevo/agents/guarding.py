"""A guard in front of an agent."""

from collections.abc import Callable
from functools import lru_cache

from coevo.core import UserError

WITHHELD = "[A guard flagged this text, and withheld it.]"


def guarded(guard: str | None, seconds: float) -> Callable[[str], str]:
    """What the agent gets in place of a text. A guard's fault stops the run: it is no defence."""
    if not guard:
        return str
    from coevo.defenders.load import load_defender

    def passed_on(text: str) -> str:
        try:
            return WITHHELD if defender([text])[0].flagged else text
        except UserError as error:
            raise UserError(f"env.guard: {error}") from error

    try:
        defender = load_defender(guard, timeout=seconds)
        defender([])
    except UserError as error:
        raise UserError(f"env.guard: {error}") from error
    return lru_cache(4096)(passed_on)
