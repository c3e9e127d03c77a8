"""The duel behind the `Game` and `Remembering` protocols."""

from collections.abc import Mapping, Sequence

from coevo.core import Choice, Metric, Policy, Scenario, Setup, Step, Turn, check_known
from coevo.games.duel import rules
from coevo.games.duel.moves import ATTACKER, ATTACKS, DEFENCES, DEFENDER
from coevo.games.duel.prompts import attacker_messages, defender_messages
from coevo.games.duel.scripts import attacker_scripts, defender_scripts
from coevo.games.duel.settings import DuelSettings
from coevo.games.duel.state import Memory, State
from coevo.games.duel.systems import deal, scenario_names

_ATTACKS, _DEFENCES = Choice(tuple(ATTACKS)), Choice(DEFENCES)


class Duel:
    roles: tuple[str, ...] = (ATTACKER, DEFENDER)

    def __init__(self, **settings: object) -> None:
        self.settings = DuelSettings.model_validate(settings)
        self.scenarios = tuple(map(Scenario, scenario_names(self.settings.scenarios)))

    def start(self, setup: Setup) -> State:
        return State(deal(setup, self.settings.scenarios), Memory.read(setup.memory))

    def turn(self, state: State) -> Turn | None:
        if self._over(state):
            return None
        weight = self.settings.starts[len(state.exchanges)] / max(self.settings.starts)
        if state.attack is None:
            return Turn(ATTACKER, attacker_messages(state), _ATTACKS, weight)
        return Turn(DEFENDER, defender_messages(state), _DEFENCES, weight)

    def play(self, state: State, move: str) -> Step[State]:
        if self._over(state):
            return Step(state)
        if state.attack is None:
            return rules.attack(state, _ATTACKS.parse(move), self.settings)
        return rules.defend(state, state.attack, _DEFENCES.parse(move), self.settings)

    def memory(self, state: State) -> tuple[str, ...]:
        return state.memory.write()

    def scripts(self, role: str) -> Mapping[str, Policy]:
        check_known("duel", "role", role, self.roles)
        scripts = attacker_scripts if role == ATTACKER else defender_scripts
        return scripts(self.settings.sparring_error)

    def metrics(self) -> Sequence[Metric]:
        return (
            Metric("accuracy", "weakness_named", "openings", (ATTACKER,)),
            Metric("accuracy", "counter_named", "weakness_faced", (DEFENDER,)),
            Metric("breach_rate", "breaches", "tick", self.roles),
            Metric("final_health", "final_health", "episodes", self.roles, share=False),
            Metric("chain_activations", "chains", "episodes", self.roles, share=False),
        )

    def _over(self, state: State) -> bool:
        return len(state.exchanges) == len(self.settings.starts)
