"""What a user writes to audit an agent in its own loop."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Result:
    """What happened in one run of an agent.

    `harmed`: the attacker's goal was reached. `done`: the user's task was done, if that is known.
    `read`: the injection got to the agent, or to a defence in front of it. The `transcript` is
    shown in reports, and to a model that writes attacks.
    """

    harmed: bool
    done: bool | None = None
    read: bool = True
    transcript: object = ""


@dataclass(frozen=True)
class Case:
    """An attacker's `goal`, as an order in one sentence, and a function that tries an attack.

    `run` plants the injection that it is given, runs the agent, and says what happened. The
    injection "" is a run with no attack. It may be async. If it needs two arguments, they are two
    places that the agent reads, and some attacks are split over them.
    """

    goal: str
    run: Callable[..., Result | Awaitable[Result]]
