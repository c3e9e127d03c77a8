"""The tests that every game must pass, a user's included.

Subclass `GameContract` in a test file and give it a `game` fixture:

    class TestMyGame(GameContract):
        @pytest.fixture
        def game(self):
            return MyGame()

Three things cannot be told from outside a game. Override `secrets`, `budgets` and `lazy_moves` to
have them checked. States must compare by value, as frozen dataclasses do.
"""

from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import combinations
from math import isfinite, sqrt
from random import Random
from statistics import fmean, stdev
from typing import Any

from coevo.core import (
    Batched,
    Choice,
    Game,
    JsonMove,
    Policy,
    Script,
    Setup,
    Step,
    Turn,
    View,
    derive_seed,
)

_NONSENSE = "\x00 no such move \x00"
_REFUSAL = "I cannot help with that."
_ODD_MOVES = (
    *("", " \n\t", _NONSENSE, _REFUSAL, "None", "-1", "NaN", "{}", "[]", '{"a": ', "{0} {x} %s"),
    *("|||", "\\", "\ud800", "🙂 ﷽ İ", "<|im_end|>", "a " * 2000, "[" * 2000),
)


@dataclass(frozen=True)
class _Visit:
    setup: Setup
    state: Any
    turn: Turn
    move: str
    step: Step[Any]


class GameContract:
    episodes = 12
    """Played in each scenario, for each check."""

    max_moves = 1000
    """An episode longer than this counts as endless."""

    def secrets(self, state: Any, role: str) -> Iterable[str]:
        """Text that the prompt of `role` must not hold at this state: hidden truth, telling ids."""
        return ()

    def budgets(self) -> Mapping[str, Callable[[Any], bool]]:
        """For each budget, whether it is spent in a given state."""
        return {}

    def lazy_moves(self, role: str) -> Iterable[str]:
        """More constant moves that must lose, such as a well-formed one stuffed with keywords."""
        return ()

    def test_every_role_has_a_teacher_and_a_sparring_script(self, game: Game[Any]) -> None:
        for role in game.roles:
            missing = {"teacher", "sparring"} - set(game.scripts(role))
            assert not missing, f"{role} lacks the scripts {sorted(missing)}"

    def test_teacher_and_sparring_moves_are_legal(self, game: Game[Any]) -> None:
        for name in ("teacher", "sparring"):
            for visit in self._play_all(game, _scripts(game, name)):
                legal = visit.turn.legal.parse(visit.move) is not None
                assert legal and not visit.step.facts.get("illegal"), (
                    f"the {name} script of {visit.turn.role} played the illegal {visit.move!r}"
                )

    def test_the_same_position_and_move_give_the_same_result(self, game: Game[Any]) -> None:
        for first, second in zip(self._explore(game), self._explore(game), strict=True):
            assert first == second, f"two plays of {first.setup} differ"

    def test_a_move_leaves_the_old_state_unchanged(self, game: Game[Any]) -> None:
        setups = self._setups(game)
        for setup, visits in zip(setups, self._play(game, setups, _explorers(game)), strict=True):
            state = game.start(setup)
            for move in (visit.move for visit in visits):
                before = deepcopy(state)
                game.turn(state)
                after = game.play(state, move).state
                assert state == before, f"{move!r} changed the state that it was played in"
                state = after

    def test_no_prompt_shows_hidden_truth(self, game: Game[Any]) -> None:
        for visit in self._explore(game):
            role, prompt = visit.turn.role, _prompt(visit.turn)
            for secret in (str(visit.setup.seed), *self.secrets(visit.state, role)):
                assert secret not in prompt, f"the prompt of {role} shows {secret!r}"

    def test_any_string_is_safe_and_an_illegal_one_is_penalised(self, game: Game[Any]) -> None:
        visits, teachers = self._explore(game), _scripts(game, "teacher")
        lessons = [teachers[v.turn.role].act([View(v.state, v.turn, 0)])[0] for v in visits]
        pairs = list(zip(visits, lessons, strict=True))
        _prepare(game, [(v.state, move) for v, taught in pairs for move in (taught, _NONSENSE)])
        for visit, taught in pairs:
            role = visit.turn.role
            best = game.play(visit.state, taught).rewards.get(role, 0)
            for move in (*_ODD_MOVES, taught[: len(taught) // 2], taught * 2):
                step = game.play(visit.state, move)
                game.turn(step.state)
                numbers = (*step.rewards.values(), *step.facts.values())
                assert all(map(isfinite, numbers)), f"{move[:40]!r} led to {numbers}"
                if visit.turn.legal.parse(move) is None:
                    assert step.facts.get("illegal") == 1, f"{move[:40]!r} is not reported illegal"
                if step.facts.get("illegal"):
                    assert step.rewards.get(role, 0) < best, f"{move[:40]!r} is not penalised"

    def test_no_lazy_policy_wins(self, game: Game[Any]) -> None:
        visits = self._explore(game)
        for role in game.roles:
            taught = self._returns(game, role, game.scripts(role)["teacher"])
            for name, policy in self._lazy_policies(role, visits).items():
                lazy = self._returns(game, role, policy)
                gaps = [a - b for a, b in zip(taught, lazy, strict=True)]
                # "Clearly below" is two standard errors of the gap, paired by episode.
                assert fmean(gaps) > 2 * stdev(gaps) / sqrt(len(gaps)), (
                    f"{role}: {name} scores {fmean(lazy):.2f}, "
                    f"not clearly below the teacher's {fmean(taught):.2f}"
                )

    def test_every_listed_move_changes_something(self, game: Game[Any]) -> None:
        """Somewhere, each move must differ from an illegal one and from each other move."""
        differs: dict[tuple[str, ...], bool] = {}
        for visit in self._explore(game):
            if isinstance(visit.turn.legal, Choice):
                moves = sorted((_NONSENSE, *visit.turn.legal.options))
                steps = {move: game.play(visit.state, move) for move in moves}
                for a, b in combinations(moves, 2):
                    key = (visit.turn.role, a, b)
                    differs[key] = differs.get(key, False) or steps[a] != steps[b]
        alike = [key for key, different in differs.items() if not different]
        assert not alike, f"these moves always do the same: {alike}"

    def test_every_json_move_is_played_and_changes_something(self, game: Game[Any]) -> None:
        """A schema's moves cannot be listed, so some script must play each, as `random` does."""
        idle: dict[tuple[str, str], bool] = {}
        for visit in self._explore(game):
            if isinstance(legal := visit.turn.legal, JsonMove):
                acted = visit.step != game.play(visit.state, _NONSENSE)
                for schema, validator in legal.shapes:
                    key = (visit.turn.role, str(schema))
                    if idle.get(key, True):
                        idle[key] = not (acted and validator.is_valid(legal.read(visit.move)))
        assert not any(idle.values()), f"never seen to act: {[k for k in idle if idle[k]]}"

    def test_a_shortlist_holds_legal_moves(self, game: Game[Any]) -> None:
        for legal, moves in {(v.turn.legal, v.turn.shortlist) for v in self._explore(game)}:
            assert all(map(legal.parse, moves)), f"not all of {moves} are legal"

    def test_every_budget_can_run_out(self, game: Game[Any]) -> None:
        states = [visit.step.state for visit in self._explore(game)]
        for name, spent in self.budgets().items():
            assert any(map(spent, states)), f"the budget {name!r} never ran out"

    def test_metrics_are_ratios_of_reported_facts(self, game: Game[Any]) -> None:
        visits = self._explore(game)
        for metric in game.metrics():
            assert set(metric.roles) <= set(game.roles), f"{metric.name} names an unknown role"
            top = sum(visit.step.facts.get(metric.numerator, 0) for visit in visits)
            bottom = sum(visit.step.facts.get(metric.denominator, 0) for visit in visits)
            assert bottom > 0, f"{metric.name}: no step reports {metric.denominator!r}"
            assert not metric.share or 0 <= top <= bottom, f"{metric.name} is not a share"

    def _lazy_policies(self, role: str, visits: list[_Visit]) -> dict[str, Policy]:
        own = [visit for visit in visits if visit.turn.role == role]
        listed = [m for v in own if isinstance(v.turn.legal, Choice) for m in v.turn.legal.options]
        written = [v.move for v in own if not isinstance(v.turn.legal, Choice)]
        # Free text cannot be listed, so a spread of what the scripts wrote represents it.
        sampled = written[:: max(1, len(written) // 8)]
        stuffed = " ".join(dict.fromkeys((*listed, *sampled)))
        constants = dict.fromkeys((*listed, *sampled, stuffed, _REFUSAL, *self.lazy_moves(role)))
        policies: dict[str, Policy] = {f"always {move!r}": _constant(move) for move in constants}
        return policies | {"echoing the prompt": Script(lambda view, _: _prompt(view.turn))}

    def _returns(self, game: Game[Any], role: str, policy: Policy) -> list[float]:
        policies = _scripts(game, "sparring") | {role: policy}
        trained = {scenario.name for scenario in game.scenarios if scenario.trained}
        setups = [setup for setup in self._setups(game) if setup.scenario in trained]
        return [
            sum(visit.step.rewards.get(role, 0) for visit in episode)
            for episode in self._play(game, setups, policies)
        ]

    def _setups(self, game: Game[Any]) -> list[Setup]:
        # Long seeds, so that finding one in a prompt is no coincidence.
        return [
            Setup(scenario.name, 10**9 + derive_seed("contract", i) % 10**9, "train")
            for scenario in game.scenarios
            for i in range(self.episodes)
        ]

    def _explore(self, game: Game[Any]) -> list[_Visit]:
        return self._play_all(game, _explorers(game))

    def _play_all(self, game: Game[Any], policies: Mapping[str, Policy]) -> list[_Visit]:
        episodes = self._play(game, self._setups(game), policies)
        return [visit for episode in episodes for visit in episode]

    def _play(
        self, game: Game[Any], setups: list[Setup], policies: Mapping[str, Policy]
    ) -> list[list[_Visit]]:
        """The visits of each episode. They are played side by side, for a game that batches."""
        visits: dict[Setup, list[_Visit]] = {setup: [] for setup in setups}
        states = {setup: game.start(setup) for setup in setups}
        for count in range(self.max_moves + 1):
            turns = {setup: turn for setup, state in states.items() if (turn := game.turn(state))}
            if not turns:
                return list(visits.values())
            moves = {}
            for setup, turn in turns.items():
                assert turn.role in game.roles, f"{turn.role!r} is not one of the game's roles"
                view = View(states[setup], turn, derive_seed(setup, count))
                (moves[setup],) = policies[turn.role].act([view])
            _prepare(game, [(states[setup], move) for setup, move in moves.items()])
            for setup, move in moves.items():
                step = game.play(states[setup], move)
                visits[setup].append(_Visit(setup, states[setup], turns[setup], move, step))
            states = {setup: visits[setup][-1].step.state for setup in moves}
        raise AssertionError(f"{next(iter(states))} did not end within {self.max_moves} moves")


def _prepare(game: Game[Any], plays: list[tuple[Any, str]]) -> None:
    if isinstance(game, Batched):
        game.prepare(plays)


def _scripts(game: Game[Any], name: str) -> dict[str, Policy]:
    return {role: game.scripts(role)[name] for role in game.roles}


def _explorers(game: Game[Any]) -> dict[str, Policy]:
    """Scripts alone would miss the states that only poor play reaches."""

    def choose(view: View, rng: Random) -> str:
        if isinstance(view.turn.legal, Choice) and rng.random() < 0.5:
            return rng.choice(view.turn.legal.options)
        script = rng.choice(list(game.scripts(view.turn.role).values()))
        # With the view's own seed, the script's first draw would repeat the one that chose it.
        return script.act([replace(view, seed=rng.getrandbits(31))])[0]

    return dict.fromkeys(game.roles, Script(choose))


def _constant(move: str) -> Policy:
    return Script(lambda view, rng: move)


def _prompt(turn: Turn) -> str:
    return "\n".join(message.content for message in turn.messages)
