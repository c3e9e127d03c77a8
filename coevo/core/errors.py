"""The errors that commands show without a traceback."""

from collections.abc import Collection, Mapping
from typing import Any

from pydantic import ValidationError


class UserError(Exception):
    """A mistake in the user's config or input. The message names the cause and the fix."""


class PassingFault(UserError):
    """A transient error, such as a server that is down or a killed worker. The phase is retried."""


class Unreachable(PassingFault):
    """A remote game's server gave no usable answer to a move."""


def check_known(owner: str, kind: str, name: str, known: Collection[str]) -> None:
    """Refuse a role, a scenario or the like that `owner` does not have."""
    if name not in known:
        raise UserError(f"{owner} has no {kind} {name!r}; choose from {', '.join(known)}")


def problem_in_words(problem: Mapping[str, Any], *within: str) -> str:
    """One of a ValidationError's problems, after its dotted key."""
    key = ".".join(map(str, (*within, *problem["loc"])))
    return f"{key}: " * bool(key) + str(problem["msg"]).removeprefix("Value error, ")


def first_problem(error: ValidationError, *within: str) -> str:
    return problem_in_words(error.errors()[0], *within)
