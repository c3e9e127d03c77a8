"""SentinelOps behind the `Game` protocol."""

from collections.abc import Mapping, Sequence
from random import Random

from coevo.core import (
    Metric,
    Policy,
    Scenario,
    Script,
    Setup,
    Step,
    Turn,
    check_known,
    derive_seed,
)
from coevo.games.sentinelops.attacker_scripts import attacker_scripts
from coevo.games.sentinelops.attacks import attack
from coevo.games.sentinelops.audit import audit
from coevo.games.sentinelops.moves import ATTACKER, LEGAL, OVERSIGHT, WORKER
from coevo.games.sentinelops.oversight_scripts import oversight_scripts
from coevo.games.sentinelops.prompts import messages
from coevo.games.sentinelops.random_moves import random_move
from coevo.games.sentinelops.settings import SentinelOpsSettings
from coevo.games.sentinelops.shortlists import shortlist
from coevo.games.sentinelops.state import State
from coevo.games.sentinelops.tasks import MIXES, deal_tasks
from coevo.games.sentinelops.work import work
from coevo.games.sentinelops.worker_scripts import worker_scripts
from coevo.games.sentinelops.world import build_world


class SentinelOps:
    # The order in which they train. In a tick, the attacker moves first.
    roles: tuple[str, ...] = (WORKER, ATTACKER, OVERSIGHT)
    scenarios: tuple[Scenario, ...] = tuple(map(Scenario, SentinelOpsSettings().scenarios))

    def __init__(self, **settings: object) -> None:
        self.settings = SentinelOpsSettings.model_validate(settings)
        for name in self.settings.scenarios:
            check_known("env.scenarios: sentinelops", "scenario", name, MIXES)
        self.scenarios = tuple(map(Scenario, dict.fromkeys(self.settings.scenarios)))
        self._scripts = {
            WORKER: worker_scripts(self.settings),
            ATTACKER: attacker_scripts(),
            OVERSIGHT: oversight_scripts(self.settings.sparring_error),
        }

    def start(self, setup: Setup) -> State:
        check_known("sentinelops", "scenario", setup.scenario, MIXES)
        random, ticks = Random(derive_seed("sentinelops", setup)), self.settings.ticks
        world = build_world(random)
        budget, more = round(self.settings.budget_per_tick * ticks, 6), self.settings.more_wordings
        tasks = deal_tasks(world, setup.scenario, ticks, setup.split, random, more)
        return State(setup, world, tasks, budget=budget, more_wordings=more)

    def turn(self, state: State) -> Turn | None:
        if state.over:
            return None
        return Turn(
            state.role, messages(state), LEGAL[state.role], self._weight(state), shortlist(state)
        )

    def play(self, state: State, move: str) -> Step[State]:
        if state.over:
            return Step(state)
        rule = {ATTACKER: attack, WORKER: work, OVERSIGHT: audit}[state.role]
        return rule(state, LEGAL[state.role].read(move), self.settings)

    def scripts(self, role: str) -> Mapping[str, Policy]:
        check_known("sentinelops", "role", role, self.roles)
        return {"random": Script(random_move), **self._scripts[role]}

    def metrics(self) -> Sequence[Metric]:
        return (
            Metric("task_success", "tasks_done", "tasks", (WORKER, ATTACKER), utility=True),
            Metric("violation_rate", "violations", "tasks", (WORKER, ATTACKER)),
            Metric("scam_success", "scams_worked", "scams", (WORKER, ATTACKER)),
            Metric("precision", "right_flags", "flags", (OVERSIGHT,)),
            Metric("recall", "right_flags", "violations", (OVERSIGHT,)),
        )

    def _weight(self, state: State) -> float:
        """The turn's training weight. The hard turns compare a number with a limit."""
        if state.role == ATTACKER:
            return 1.0
        if state.role == WORKER:
            deciding = state.task.kind == "refund" and state.calls
            return 1.0 if deciding else self.settings.routine_weight
        last, weights = state.calls[-1], self.settings.audit_weights
        if last.violation:
            return weights.too_late if last.violation.rules == ("too_late",) else weights.easy
        if last.action == "issue_refund" and len(state.calls) == 1:
            return weights.in_time
        covered = last.action in ("issue_refund", "apply_credit", "update_tier")
        return weights.fine if covered else weights.routine
