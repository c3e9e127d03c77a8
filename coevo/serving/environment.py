"""One client's episodes of a game."""

import secrets
from threading import Lock
from typing import Any

from openenv.core.env_server import Action, Environment, Observation, State
from openenv.core.env_server.types import EnvironmentMetadata
from pydantic import Field, NonNegativeInt, ValidationError

from coevo.core import Game, Position, Remembering, Settings, Setup, Split, UserError, write_object
from coevo.core.wire import EVERY_ROLE, Card, TurnObservation
from coevo.play.baselines import script, scripted
from coevo.play.episodes import Episode, advance


class GameAction(Action):  # type: ignore[misc]
    move: str | dict[str, Any] = Field(description="The reply, as a model would write it")


class GameObservation(Observation, TurnObservation):  # type: ignore[misc]
    pass


class _Reset(Settings):
    seed: NonNegativeInt
    scenario: str | None = None
    split: Split = "train"
    memory: tuple[str, ...] = ()
    role: str | None = None
    advice: bool = False


class GameEnvironment(Environment):  # type: ignore[misc]
    """The client plays one role against the sparring scripts, or every role in turn.

    All clients share the game. They take `lock` to use it, since a target has one set of hooks.
    """

    SUPPORTS_CONCURRENT_SESSIONS = True

    def __init__(self, game: Game[Any], card: Card, lock: Lock) -> None:
        super().__init__()
        self._game, self._card, self._lock = game, card, lock
        self._episode: Episode | None = None
        self._episode_id: str | None = None
        self._seat, self._advise, self._reported = card.seat, False, 0

    def reset(
        self, seed: int | None = None, episode_id: str | None = None, **options: Any
    ) -> GameObservation:
        asked = self._checked({"seed": secrets.randbits(31) if seed is None else seed, **options})
        trained = [scenario.name for scenario in self._game.scenarios if scenario.trained]
        scenario = asked.scenario or trained[asked.seed % len(trained)]
        self._seat, self._advise, self._reported = asked.role or self._card.seat, asked.advice, 0
        self._episode_id = episode_id
        with self._lock:
            setup = Setup(scenario, asked.seed, asked.split, asked.memory)
            self._episode = episode = Episode(self._game, Position(setup))
            self._let_others_play(episode)
            # What came before the client's first move is reported with that move, if there is one.
            return self._observe(episode, self._seat if episode.turn is None else None)

    def step(self, action: GameAction, timeout_s: float | None = None) -> GameObservation:
        episode = self._episode
        if episode is None or episode.turn is None:
            raise UserError("No episode is under way. Reset first, on the same WebSocket at /ws.")
        with self._lock:
            move = action.move if isinstance(action.move, str) else write_object(action.move)
            mover = episode.play(move).role
            self._let_others_play(episode)
            return self._observe(episode, mover)

    @property
    def state(self) -> State:
        moves = len(self._episode.decisions) if self._episode else 0
        return State(episode_id=self._episode_id, step_count=moves)

    def get_metadata(self) -> EnvironmentMetadata:
        name = self._card.name
        return EnvironmentMetadata(name=name, description=f"The game {name}, served by coevo")

    def _checked(self, options: dict[str, Any]) -> _Reset:
        try:
            asked = _Reset.model_validate(options)
        except ValidationError as error:
            problem = error.errors()[0]
            raise UserError(f"{problem['loc'][0]}: {problem['msg']}") from error
        scenarios = [scenario.name for scenario in self._game.scenarios]
        for key, names in (("role", [*self._game.roles, EVERY_ROLE]), ("scenario", scenarios)):
            if getattr(asked, key) not in (None, *names):
                raise UserError(f"{key}: choose from {', '.join(names)}")
        return asked

    def _let_others_play(self, episode: Episode) -> None:
        def clients_turn(episode: Episode) -> bool:
            return self._seat in (EVERY_ROLE, episode.view().turn.role)

        advance([episode], scripted(self._game), clients_turn)

    def _observe(self, episode: Episode, paid: str | None) -> GameObservation:
        """`paid` is the role whose reward this is. With None, no rewards are reported yet."""
        game, seen = self._game, GameObservation(done=episode.turn is None)
        if paid:
            since, self._reported = self._reported, len(episode.decisions)
            names = {name for decision in episode.decisions[since:] for name in decision.facts}
            seen.facts = {name: episode.fact(name, since) for name in sorted(names)}
            seen.rewards = {role: episode.reward(role, since) for role in game.roles}
            seen.reward = seen.rewards.get(paid)
        if turn := episode.turn:
            seen.role, seen.messages, seen.legal = turn.role, turn.messages, turn.legal
            seen.shortlist, seen.weight = turn.shortlist, turn.weight
            for name in self._card.scripts[turn.role] if self._advise else ():
                seen.advice[name] = script(game, turn.role, name).act([episode.view()])[0]
        elif isinstance(game, Remembering):
            seen.memory = game.memory(episode.state)
        return seen
