"""An OpenEnv server behind the `Game` protocol."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from pydantic import ValidationError

from coevo.core import Metric, Policy, Setup, Step, Turn, Unreachable, UserError, View, derive_seed
from coevo.core.wire import CARD_PATH, Card
from coevo.games.remote.connection import fetch, write_message
from coevo.games.remote.dialect import Dialect, State
from coevo.games.remote.foreign import Foreign
from coevo.games.remote.native import Native
from coevo.games.remote.replays import Replays
from coevo.games.remote.settings import RemoteSettings

PROBES, PROBE_MOVES = 16, 8


class Remote:
    def __init__(self, settings: RemoteSettings, dialect: Dialect) -> None:
        self.settings, self._dialect = settings, dialect
        self.roles, self.scenarios = dialect.roles, dialect.scenarios
        self._replays = Replays(settings, dialect.read)

    def start(self, setup: Setup) -> State:
        sent = (write_message("reset", self._dialect.reset(setup)),)
        frame = self._replays.frame(sent)
        assert frame
        return State(sent, frame)

    def turn(self, state: State) -> Turn | None:
        return state.frame.turn if state.moves < self._dialect.max_moves else None

    def play(self, state: State, move: str) -> Step[State]:
        turn = self.turn(state)
        if turn is None:
            return Step(state)
        state = replace(state, moves=state.moves + 1)
        if (action := self._dialect.action(move)) is not None:
            sent = (*state.sent, write_message("step", action))
            if frame := self._replays.frame(sent):
                return Step(replace(state, sent=sent, frame=frame), frame.rewards, frame.facts)
        return Step(state, {turn.role: self.settings.illegal_reward}, {"illegal": 1, "tick": 1})

    def scripts(self, role: str) -> Mapping[str, Policy]:
        return self._dialect.scripts(role)

    def metrics(self) -> Sequence[Metric]:
        return self._dialect.metrics

    def check_replays(self) -> None:
        """Play the start of some episodes twice. A move that fails is left to training."""
        for seed in range(PROBES):
            state = self.start(Setup(self.scenarios[0].name, seed, "train"))
            with suppress(Unreachable):
                while state.moves < PROBE_MOVES and (turn := self.turn(state)):
                    view = View(state, turn, derive_seed(seed, state.moves))
                    state = self.play(state, *self.scripts(turn.role)["random"].act([view])).state
            with suppress(Unreachable):
                self._replays.ask(state.sent)


class RememberingRemote(Remote):
    def memory(self, state: State) -> tuple[str, ...]:
        return state.frame.memory


def connect(**values: object) -> Remote:
    """Fails now, before any model loads, if the server is down or cannot replay a position."""
    settings = RemoteSettings.model_validate(values)
    try:
        card = Card.model_validate(fetch(settings.url, CARD_PATH, settings.timeout))
    except ValidationError:
        return _foreign(settings)
    game = (RememberingRemote if card.remembers else Remote)(settings, Native(card, settings.role))
    game.start(Setup(card.scenarios[0].name, 0, "train"))
    return game


def _foreign(settings: RemoteSettings) -> Remote:
    match fetch(settings.url, "/schema", settings.timeout):
        case {"action": dict(schema)}:
            game = Remote(settings, Foreign(schema, settings))
            game.check_replays()
            return game
    raise UserError(f"env.url: {settings.url} is no OpenEnv server, as it has no /schema")
