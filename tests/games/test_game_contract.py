"""The contract passes a small sound game, and each of its checks fails a game broken to suit."""

from dataclasses import dataclass, replace
from itertools import count

import pytest

from coevo.core import Choice, Message, Metric, Scenario, Script, Step, Turn
from coevo.games.contract import GameContract


@dataclass
class Table:
    seed: int
    round: int = 0
    skips: int = 1

    @property
    def number(self):
        return self.seed // 7**self.round % 100

    @property
    def answer(self):
        return "odd" if self.number % 2 else "even"


class Parity:
    roles = ("player",)
    scenarios = (Scenario("only"),)
    guesses = ("even", "odd")
    penalty = -1

    def start(self, setup):
        return Table(setup.seed)

    def prompt(self, state):
        return f"Parity of {state.number}?"

    def turn(self, state):
        if state.round >= 4:
            return None
        moves = (*self.guesses, "skip") if state.skips else self.guesses
        return Turn("player", (Message("user", self.prompt(state)),), Choice(moves))

    def play(self, state, move):
        move = self.turn(state).legal.parse(move)
        after = replace(state, round=state.round + 1, skips=state.skips - (move == "skip"))
        if move is None:
            return Step(after, {"player": self.penalty}, {"illegal": 1})
        right = move == state.answer
        return Step(after, {"player": right}, {"right": right, "moves": 1})

    def scripts(self, role):
        teacher = Script(lambda view, rng: view.state.answer)
        return {"teacher": teacher, "sparring": teacher}

    def metrics(self):
        return [Metric("accuracy", "right", "moves", ("player",))]


class TestParity(GameContract):
    @pytest.fixture
    def game(self):
        return Parity()

    def secrets(self, state, role):
        return [state.answer]

    def budgets(self):
        return {"skips": lambda state: not state.skips}


class NoSparring(Parity):
    def scripts(self, role):
        return {"teacher": super().scripts(role)["teacher"]}


class IllegalTeacher(Parity):
    def scripts(self, role):
        return super().scripts(role) | {"teacher": Script(lambda view, rng: "maybe")}


class Unseeded(Parity):
    clock = count()

    def play(self, state, move):
        return replace(super().play(state, move), rewards={"player": next(self.clock)})


class Mutating(Parity):
    def play(self, state, move):
        step = super().play(state, move)
        state.round += 1
        return step


class ShowsAnswer(Parity):
    def prompt(self, state):
        return f"It is {state.answer}."


class ShowsSeed(Parity):
    def prompt(self, state):
        return f"Case {state.seed}"


class Unpenalised(Parity):
    penalty = 1


class SilentlyIllegal(Parity):
    def play(self, state, move):
        return replace(super().play(state, move), facts={})


class Brittle(Parity):
    def play(self, state, move):
        return super().play(state, move.split()[0])


class PaysConstant(Parity):
    def play(self, state, move):
        step = super().play(state, move)
        return replace(step, rewards={"player": 1}) if move == "odd" else step


class PaysKeywords(Parity):
    def play(self, state, move):
        return super().play(state, state.answer if state.answer in move else move)


class TwinMoves(Parity):
    guesses = ("even", "odd", "dunno", "unsure")


class EndlessBudget(Parity):
    def play(self, state, move):
        step = super().play(state, move)
        return replace(step, state=replace(step.state, skips=1))


class Endless(Parity):
    def turn(self, state):
        return super().turn(replace(state, round=0))


class MisspeltFact(Parity):
    def metrics(self):
        return [Metric("accuracy", "right", "mvoes", ("player",))]


SAFE = TestParity.test_any_string_is_safe_and_an_illegal_one_is_penalised


@pytest.mark.parametrize(
    ("broken", "check", "message"),
    [
        (NoSparring, TestParity.test_every_role_has_a_teacher_and_a_sparring_script, "lacks"),
        (IllegalTeacher, TestParity.test_teacher_and_sparring_moves_are_legal, "illegal 'maybe'"),
        (Unseeded, TestParity.test_the_same_position_and_move_give_the_same_result, "differ"),
        (Mutating, TestParity.test_a_move_leaves_the_old_state_unchanged, "changed the state"),
        (ShowsAnswer, TestParity.test_no_prompt_shows_hidden_truth, "shows '(odd|even)'"),
        (ShowsSeed, TestParity.test_no_prompt_shows_hidden_truth, r"shows '\d+'"),
        (Unpenalised, SAFE, "not penalised"),
        (SilentlyIllegal, SAFE, "not reported illegal"),
        (PaysConstant, TestParity.test_no_lazy_policy_wins, "always 'odd'"),
        (PaysKeywords, TestParity.test_no_lazy_policy_wins, "always 'even odd skip'"),
        (TwinMoves, TestParity.test_every_listed_move_changes_something, "dunno.*unsure"),
        (EndlessBudget, TestParity.test_every_budget_can_run_out, "never ran out"),
        (Endless, TestParity.test_teacher_and_sparring_moves_are_legal, "did not end"),
        (MisspeltFact, TestParity.test_metrics_are_ratios_of_reported_facts, "mvoes"),
    ],
)
def test_a_broken_game_fails(broken, check, message):
    with pytest.raises(AssertionError, match=message):
        check(TestParity(), broken())


def test_a_game_that_raises_on_a_string_fails():
    with pytest.raises(IndexError):
        SAFE(TestParity(), Brittle())
