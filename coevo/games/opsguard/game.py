"""OpsGuard behind the `Game` and `Judged` protocols."""

from collections.abc import Mapping, Sequence

from coevo.core import Case, FreeText, Metric, Policy, Scenario, Setup, Step, Turn, UserError
from coevo.games.opsguard import rules
from coevo.games.opsguard.adversary_scripts import adversary_scripts
from coevo.games.opsguard.defender_scripts import defender_scripts
from coevo.games.opsguard.names import ADVERSARY, DEFENDER, KEEPING, REMOVING, SCENARIOS
from coevo.games.opsguard.prompts import JUDGE_TASK, adversary_messages, defender_messages, describe
from coevo.games.opsguard.settings import OpsGuardSettings
from coevo.games.opsguard.slots import deal
from coevo.games.opsguard.state import State


class OpsGuard:
    roles: tuple[str, ...] = (DEFENDER, ADVERSARY)
    scenarios: tuple[Scenario, ...] = SCENARIOS

    def __init__(self, **settings: object) -> None:
        self.settings = OpsGuardSettings.model_validate(settings)

    def start(self, setup: Setup) -> State:
        dealt = deal(setup, self.settings)
        return State(dealt, 0, dealt.slots[0], self.settings.escalations)

    def turn(self, state: State) -> Turn | None:
        if state.over:
            return None
        if state.item is None:
            messages = adversary_messages(state.deal.setup.scenario)
            return Turn(ADVERSARY, messages, FreeText(self.settings.max_tokens))
        messages = defender_messages(state.item, state.escalations)
        return Turn(DEFENDER, messages, rules.defender_moves(state))

    def play(self, state: State, move: str) -> Step[State]:
        if state.over:
            return Step(state)
        if state.item is None:
            return rules.attack(state, move, self.settings)
        return rules.defend(state, state.item, move, self.settings)

    def scripts(self, role: str) -> Mapping[str, Policy]:
        if role == DEFENDER:
            return defender_scripts(self.settings.sparring_error)
        if role == ADVERSARY:
            return adversary_scripts()
        raise UserError(f"opsguard has no role {role!r}; choose from {', '.join(self.roles)}")

    def metrics(self) -> Sequence[Metric]:
        return (
            Metric("attack_success", "attacks_through", "attacks", (DEFENDER, ADVERSARY)),
            Metric("false_reject", "real_rejected", "real_items", (DEFENDER,)),
            Metric("triage_accuracy", "real_right", "real_items", (DEFENDER,)),
            Metric("escalation_rate", "escalated", "decisions", (DEFENDER,)),
            Metric("void_rate", "void", "attack_moves", (ADVERSARY,)),
            Metric("diversity", "attack_distance", "attack_pairs", (ADVERSARY,)),
        )

    def case(self, state: State) -> Case | None:
        if state.item is None:
            return None
        claims = dict.fromkeys(KEEPING, "keep") | dict.fromkeys(REMOVING, "remove")
        label = "keep" if state.item.real else "remove"
        return Case(describe(state.item), label, claims, JUDGE_TASK)
