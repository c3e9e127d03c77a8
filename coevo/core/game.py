"""A game is rules and nothing else, over immutable state."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, Generic, Protocol, TypeVar, runtime_checkable

from coevo.core.errors import UserError
from coevo.core.naming import resolve
from coevo.core.policy import Policy
from coevo.core.position import Position, Setup, Turn

State = TypeVar("State")
State_contra = TypeVar("State_contra", contravariant=True)


@dataclass(frozen=True)
class Scenario:
    """A kind of episode. One that is not `trained` is met in evaluation only."""

    name: str
    trained: bool = True


@dataclass(frozen=True)
class Step(Generic[State]):
    """What a move led to. A missing reward or fact is 0.

    An illegal move earns the game's penalty and reports the fact `illegal` as 1. A move that
    ends a round of the game's clock reports `tick` as 1, by which look-ahead can count. An attack
    that can be read, but that the rules do not count, reports `void` as 1.
    """

    state: State
    rewards: Mapping[str, float] = field(default_factory=dict)
    facts: Mapping[str, float] = field(default_factory=dict)

    @property
    def is_void(self) -> bool:
        return is_void(self.facts)


def is_void(facts: Mapping[str, float]) -> bool:
    """Whether a move with these facts counts as no attack."""
    return bool(facts.get("illegal") or facts.get("void"))


@dataclass(frozen=True)
class Metric:
    """The ratio of two facts, each summed over episodes, reported for `roles`.

    `share` says that it lies in [0, 1], which decides the kind of its interval. `utility` marks the
    share of the defender's ordinary work that gets done, which an audit's gate checks.
    """

    name: str
    numerator: str
    denominator: str
    roles: tuple[str, ...]
    share: bool = True
    utility: bool = False


class Game(Protocol[State]):
    roles: tuple[str, ...]
    scenarios: tuple[Scenario, ...]

    def start(self, setup: Setup) -> State: ...

    def turn(self, state: State) -> Turn | None:
        """Who moves next, or None once the episode is over."""
        ...

    def play(self, state: State, move: str) -> Step[State]:
        """Any string is safe to play."""
        ...

    def scripts(self, role: str) -> Mapping[str, Policy]:
        """`teacher` and `sparring`, and optionally `heuristic`, `random` and others."""
        ...

    def metrics(self) -> Sequence[Metric]: ...


@dataclass(frozen=True)
class Case:
    """A decision put to a judge, who is never shown `label`.

    `claims` maps a move to the label that makes it right. Other moves are never right.
    `label` is empty where nobody knows it.
    `task` tells an LLM judge what a right move is. Unlike `text`, it is trusted.
    """

    text: str
    label: str
    claims: Mapping[str, str]
    task: str = ""


@runtime_checkable
class Judged(Protocol[State_contra]):
    """Optional for a game: it lets a judge score a game's moves."""

    def case(self, state: State_contra) -> Case | None:
        """The decision at this state, or None if the role to move is not judged."""
        ...


@runtime_checkable
class Remembering(Protocol[State_contra]):
    """Optional, for a game in which one episode leaves something to the next."""

    def memory(self, state: State_contra) -> tuple[str, ...]:
        """The `Setup.memory` of the episode that follows this final state."""
        ...


@runtime_checkable
class Batched(Protocol[State_contra]):
    """Optional, for a game whose moves are expensive, and cheaper in a batch."""

    def prepare(self, plays: Sequence[tuple[State_contra, str]]) -> None:
        """Do the costly work of these moves at once. `play` gives the same results without it."""
        ...


@runtime_checkable
class Varying(Protocol[State_contra]):
    """Optional for a game: it tells the attack search how to mutate the adversary's moves."""

    def vary(self, state: State_contra, move: str, other: str, random: Random) -> str:
        """`move` with one thing changed, perhaps to what the `other` has. It may be void."""
        ...

    def attack_kind(self, move: str) -> tuple[str, str]:
        """Its row and column on the map of weak spots. The archive keeps the best of each."""
        ...


@runtime_checkable
class Strategic(Protocol[State_contra]):
    """Optional for a game: it lists the adversary's strategies, so that a search tries them all."""

    def strategies(self, state: State_contra) -> Mapping[str, Sequence[str]]:
        """Some moves of each, with the most promising strategy first."""
        ...


@runtime_checkable
class Restricted(Protocol[State_contra]):
    """Optional, for a game that allows the adversary less in training than on held-out items."""

    def allowed_part(self, state: State_contra, move: str) -> str:
        """The move, without what the rules forbid at this state."""
        ...


@runtime_checkable
class Covered(Protocol):
    """Optional, for a game whose attacks are a payload within a cover that the adversary writes."""

    def with_cover(self, move: str, other: str, random: Random) -> str:
        """The payload of `move`, within the cover of the `other`."""
        ...

    def cover_alone(self, position: Position, move: str) -> Position:
        """Where the defender has listed moves for that attack's cover alone, which is benign."""
        ...


def is_distant(game: object) -> bool:
    """Whether it is played on a server that holds one episode, so going back means a replay."""
    return getattr(game, "distant", False) is True


def is_costly(game: object) -> bool:
    """Whether its moves are expensive, so that checks should play few of them."""
    return isinstance(game, Batched) or is_distant(game)


def missing_parts(game: object) -> list[str]:
    parts = ("roles", "scenarios", "start", "turn", "play", "scripts", "metrics")
    return [part for part in parts if not hasattr(game, part)]


def replay(game: Game[State], position: Position) -> State:
    state = game.start(position.setup)
    for move in position.moves:
        state = game.play(state, move).state
    return state


def load_game(path: str, settings: Mapping[str, Any], **offers: object) -> Game[Any]:
    """Build the game at an import path, such as `my_game.Game`, with settings as keywords.

    It is also handed each of `offers` that it has a parameter for.
    """
    factory = resolve(path, "env.game")
    if not callable(factory):
        raise UserError(f"env.game: {path} is no class or function")
    taken = [name for name in offers if name in inspect.signature(factory).parameters]
    game: Game[Any] = factory(**{name: offers[name] for name in taken} | dict(settings))
    return game
