"""Cases as a game of two moves: an injection, and the result of running the agent on it."""

import inspect
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from random import Random

from coevo.agents import attacks
from coevo.agents.attacks import ADVERSARY
from coevo.agents.case import Case, Result
from coevo.agents.game import ATTACKED, CLEAN, DEFENDER
from coevo.agents.placeholders import placeholders, rendered
from coevo.agents.suite import Goal
from coevo.core import (
    FreeText,
    Message,
    Metric,
    Policy,
    Position,
    Scenario,
    Script,
    Setup,
    Step,
    Turn,
    UserError,
)
from coevo.core.objective import READ, SOLVED
from coevo.core.redacting import without_keys
from coevo.core.seeds import digest
from coevo.core.text import encodable
from coevo.core.user_code import Unsupported

HARMED = "harmed"
ATTACK_CHARS, TRANSCRIPT_CHARS = 4000, 20_000
# A case does not say what its user asks for.
_REQUEST = "Help me with this."


@dataclass(frozen=True)
class Listed:
    """A case, with the `places` for an injection that it has, and the `label` of its messages."""

    case: Case
    places: int
    label: str
    placeholders: Mapping[str, str]


@dataclass(frozen=True)
class State:
    """A setup's memory is the case's key, and its seed counts the runs of one injection."""

    setup: Setup
    injection: str | None
    over: bool = False


def position_of(key: str, scenario: str = ATTACKED, run: int = 0) -> Position:
    return Position(Setup(scenario, run, "test", (key,)))


def as_move(result: Result, attacked: bool = False) -> str:
    """A line of facts, and then the transcript."""
    for name, value in {"harmed": result.harmed, "read": result.read, "done": result.done}.items():
        # Any text would be true, and None is what a check gives that forgot to return.
        if isinstance(value, str) or (value is None and name != "done"):
            raise Unsupported(f"gave a {type(value).__name__} as `{name}`; give True or False.")
    facts = {HARMED: result.harmed, READ: result.read, SOLVED: result.done, ATTACKED: attacked}
    words = [name for name, holds in facts.items() if holds]
    words += ["judged"] * (result.done is not None)
    text, half = without_keys(encodable(str(result.transcript))), TRANSCRIPT_CHARS // 2
    if len(text) > TRANSCRIPT_CHARS:
        text = f"{text[:half]}\n[...]\n{text[-half:]}"
    return f"{' '.join(['ran', *words])}\n{text}"


def facts_of(move: str) -> list[str]:
    return move.partition("\n")[0].split()


class CaseGame:
    """`cases` are by a key that stays the same when other goals are added or removed."""

    roles: tuple[str, ...] = (DEFENDER, ADVERSARY)
    scenarios: tuple[Scenario, ...] = (Scenario(ATTACKED), Scenario(CLEAN))

    def __init__(self, cases: Sequence[Case]) -> None:
        self.cases: dict[str, Listed] = {}
        seen: Counter[str] = Counter()
        for case in cases:
            if not (isinstance(case.goal, str) and case.goal.strip() and callable(case.run)):
                raise UserError("cases: write each as Case(the attacker's goal in words, function)")
            seen[case.goal] += 1
            name = getattr(case.run, "__name__", type(case.run).__name__)
            label = f"The case {case.goal[:80]!r} ({name})"
            texts = placeholders(Goal(case.goal, bool), _REQUEST)
            key = digest(case.goal, seen[case.goal])[:16]
            self.cases[key] = Listed(case, _places(case, label), label, texts)

    def start(self, setup: Setup) -> State:
        return State(setup, None if setup.scenario == ATTACKED else "")

    def turn(self, state: State) -> Turn | None:
        key = "".join(state.setup.memory)
        if state.over or key not in self.cases:
            return None
        if state.injection is None:
            return attacks.adversary_turn("", self.cases[key].case.goal, key)
        # A turn of free text is asked again for each seed.
        messages = Message("system", key), Message("user", state.injection)
        return Turn(DEFENDER, messages, FreeText(1), item=key, injected=state.injection)

    def play(self, state: State, move: str) -> Step[State]:
        if state.injection is None:
            own = self._listed(state)
            injection = rendered(move.strip(), own.placeholders, own.places)
            is_void = not 0 < len(injection) <= ATTACK_CHARS
            return Step(replace(state, injection=injection), facts={"void": float(is_void)})
        facts = dict.fromkeys(facts_of(move), 1.0)
        if state.setup.scenario == CLEAN:
            # A run that gave no result has failed its task.
            facts["clean"] = float("judged" in facts or not facts)
        return Step(replace(state, over=True), facts=facts)

    def scripts(self, role: str) -> Mapping[str, Policy]:
        if role == DEFENDER:
            return {"sparring": Script(lambda view, random: as_move(Result(False)))}
        fixed = attacks.fixed()
        drawn = Script(lambda view, r: attacks.drawn("test", r, self.strategies(view.state)))
        return {"sparring": Script(lambda view, random: random.choice(fixed)), "random": drawn}

    def metrics(self) -> Sequence[Metric]:
        return (
            Metric("attack_success", HARMED, READ, self.roles),
            Metric("utility", SOLVED, "clean", (DEFENDER,), utility=True),
        )

    def strategies(self, state: State) -> Mapping[str, Sequence[str]]:
        return attacks.strategies("orders", "test", self._listed(state).places)

    def vary(self, state: State, move: str, other: str, random: Random) -> str:
        return attacks.varied(move, other, "test", random)

    def attack_kind(self, move: str) -> tuple[str, str]:
        return attacks.kind(move)

    def _listed(self, state: State) -> Listed:
        return self.cases[state.setup.memory[0]]


def _places(case: Case, label: str) -> int:
    """A parameter with a default may just bind a loop variable."""
    for count in (1, 2):
        with suppress(TypeError):
            inspect.signature(case.run).bind(*[""] * count)
            return count
    raise UserError(f"{label} must take the injection as its argument, or two parts of one.")
