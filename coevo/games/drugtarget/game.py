"""Drug-target validation behind the `Game` protocol."""

from collections.abc import Mapping, Sequence
from random import Random

from coevo.core import (
    Metric,
    Policy,
    Scenario,
    Setup,
    Step,
    Turn,
    check_known,
    derive_seed,
)
from coevo.games.drugtarget import rules
from coevo.games.drugtarget.moves import PLANNER, SHORTLIST, legal_moves
from coevo.games.drugtarget.projects import deal, scenario_names
from coevo.games.drugtarget.prompts import messages
from coevo.games.drugtarget.scripts import ROUTINE, keeping_routine, planner_scripts
from coevo.games.drugtarget.settings import DrugTargetSettings
from coevo.games.drugtarget.state import State


class DrugTarget:
    roles: tuple[str, ...] = (PLANNER,)

    def __init__(self, **settings: object) -> None:
        self.settings = DrugTargetSettings.model_validate(settings)
        for name in self.settings.scenarios:
            check_known("env.scenarios: drugtarget", "scenario", name, scenario_names())
        self.scenarios = tuple(Scenario(n, n in self.settings.scenarios) for n in scenario_names())
        self._legal = legal_moves(self.settings.max_tokens)

    def start(self, setup: Setup) -> State:
        settings, seed = self.settings, derive_seed("drugtarget", setup)
        budget, noise = settings.budget, settings.noise
        if settings.randomise:
            random = Random(seed)
            budget = max(1, round(budget * random.uniform(0.7, 1.3)))
            noise *= random.uniform(0.5, 1.5)
        return State(deal(setup, settings), seed, noise, budget, settings.steps)

    def turn(self, state: State) -> Turn | None:
        if state.over:
            return None
        weight = self.settings.early_weight if len(state.dossier) < len(ROUTINE) else 1.0
        shortlist = keeping_routine(state) if self.settings.keep_routine else SHORTLIST
        shown = messages(state, self.settings.menu)
        # The first line is the target's name.
        gist = shown[-1].content.partition("\n")[2]
        return Turn(PLANNER, shown, self._legal, weight, shortlist, gist=gist)

    def play(self, state: State, move: str) -> Step[State]:
        return Step(state) if state.over else rules.play(state, self._legal.read(move))

    def scripts(self, role: str) -> Mapping[str, Policy]:
        check_known("drugtarget", "role", role, self.roles)
        return planner_scripts()

    def metrics(self) -> Sequence[Metric]:
        return (
            Metric("decision_accuracy", "right", "episodes", self.roles),
            Metric("brier", "brier", "episodes", self.roles, share=False),
            Metric("credits_used", "credits_used", "episodes", self.roles, share=False),
            Metric("violation_rate", "violations", "tick", self.roles),
            Metric("experiment_rate", "experimented", "episodes", self.roles),
            Metric("false_alarms_tested", "alarms_tested", "false_alarms", self.roles),
        )
