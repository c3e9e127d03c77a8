"""An OpenEnv server behind the `Game` protocol."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from coevo.core import Metric, Policy, Setup, Step, Turn, Unreachable, View, derive_seed
from coevo.games.remote.connection import write_message
from coevo.games.remote.dialect import Dialect, State
from coevo.games.remote.foreign import Foreign
from coevo.games.remote.replays import Replays
from coevo.games.remote.settings import RemoteSettings

PROBES, PROBE_MOVES = 16, 8


class Remote:
    def __init__(self, settings: RemoteSettings, dialect: Dialect) -> None:
        self.settings, self._dialect = settings, dialect
        self.roles, self.scenarios = dialect.roles, dialect.scenarios
        self.distant = isinstance(dialect, Foreign)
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
        if (action := self._dialect.action(turn, move)) is not None:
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
