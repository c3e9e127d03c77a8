"""The planner's scripts. Only the teacher reads more than the prompt shows."""

from collections.abc import Iterable, Mapping
from random import Random

from coevo.core import Policy, Script, View
from coevo.games.drugtarget import assays
from coevo.games.drugtarget.assays import ASSAYS, REPORT
from coevo.games.drugtarget.moves import write, write_report
from coevo.games.drugtarget.state import GOOD, POOR, State

ROUTINE = (
    "query_expression",
    "druggability_screen",
    "off_target_screen",
    "toxicity_panel",
    "clinical_trial_lookup",
    "literature_search",
)
_EXPERIMENTS = {
    assays.EXPRESSION: "crispr_knockout",
    assays.DRUGGABILITY: "in_vitro_assay",
    assays.SELECTIVITY: "in_vitro_assay",
    assays.PRECEDENT: "biomarker_correlation",
}


def planner_scripts() -> Mapping[str, Policy]:
    return {
        "teacher": Script(_teacher),
        "heuristic": Script(_heuristic),
        "sparring": Script(_fixed),
        "random": Script(_random),
    }


def _teacher(view: View, random: Random) -> str:
    return _next(view.state, ROUTINE[:5]) or write_report(view.state.project.go, 0.99)


def _fixed(view: View, random: Random) -> str:
    """The whole routine, then a tally of good findings against poor ones."""
    grades = [finding.grade for finding in view.state.dossier]
    return _next(view.state, ROUTINE) or write_report(grades.count(GOOD) > grades.count(POOR), 0.7)


def _heuristic(view: View, random: Random) -> str:
    """One flaw sinks a target. A single poor screen is put to an experiment, if there is one."""
    state: State = view.state
    trusted = sorted(state.dossier, key=lambda finding: -ASSAYS[finding.action].noise)
    best = {finding.aspect: finding for finding in trusted if finding.aspect}
    poor = [aspect for aspect, finding in best.items() if finding.grade == POOR]
    if len(poor) > 1 or any(ASSAYS[best[aspect].action].experiment for aspect in poor):
        return write_report(False, 0.95)
    checks = [_EXPERIMENTS[aspect] for aspect in poor if aspect in _EXPERIMENTS]
    return _next(state, (*ROUTINE[:5], *checks)) or write_report(not poor, 0.85)


def _random(view: View, random: Random) -> str:
    action = random.choice(list(ASSAYS))
    if action == REPORT:
        return write_report(random.random() < 0.5, random.randint(5, 10) / 10)
    return write(action)


def _next(state: State, plan: Iterable[str]) -> str | None:
    """The first of the plan that is still to do, and leaves a credit and a step for the report."""
    for action in plan:
        assay = ASSAYS[action]
        possible = assay.cost < state.credits and assay.needs in (None, *state.done)
        if action not in state.done and possible and state.steps_left > 1:
            return write(action)
    return None
