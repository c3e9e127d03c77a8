"""What differs between coevo's own servers and others."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from coevo.core import Metric, Policy, Scenario, Setup, Turn
from coevo.games.remote.connection import Answer

PLAYER = "player"


@dataclass(frozen=True)
class Frame:
    """What an answer means. `advice` is each of the server's scripts' move."""

    turn: Turn | None
    rewards: Mapping[str, float] = field(default_factory=dict)
    facts: Mapping[str, float] = field(default_factory=dict)
    advice: Mapping[str, str] = field(default_factory=dict)
    memory: tuple[str, ...] = ()


@dataclass(frozen=True)
class State:
    """`sent` are the messages that lead here. `moves` also counts those that were not sent."""

    sent: tuple[str, ...]
    frame: Frame
    moves: int = 0


class Dialect(Protocol):
    roles: tuple[str, ...]
    scenarios: tuple[Scenario, ...]
    metrics: Sequence[Metric]
    max_moves: float

    def reset(self, setup: Setup) -> Mapping[str, Any]: ...

    def action(self, turn: Turn, move: str) -> Mapping[str, Any] | None:
        """The server's action for a move, or None if the move is plainly illegal."""
        ...

    def read(self, answer: Answer) -> Frame: ...

    def scripts(self, role: str) -> Mapping[str, Policy]: ...
