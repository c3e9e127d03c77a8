"""The planner's scripts. Only the teacher reads more than the prompt shows."""

from collections.abc import Iterable, Mapping
from random import Random

from coevo.core import Policy, Script, View, derive_seed
from coevo.games.drugtarget import assays
from coevo.games.drugtarget.assays import ASSAYS, REPORT
from coevo.games.drugtarget.moves import REPORTS, write, write_report
from coevo.games.drugtarget.state import GOOD, POOR, Finding, State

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
_TESTS = {aspect: [test] for aspect, test in _EXPERIMENTS.items()} | {
    assays.SAFETY: ["in_vitro_assay", "in_vivo_model"]
}
# How often `curious` tests an aspect at random.
_EXPLORATION = 0.15


def planner_scripts() -> Mapping[str, Policy]:
    return {
        "teacher": Script(_teacher),
        "heuristic": Script(_heuristic),
        "sparring": Script(_fixed),
        "screener": Script(_screener),
        "curious": Script(_curious),
        "random": Script(_random),
    }


def keeping_routine(state: State) -> tuple[str, ...]:
    """The routine's next move; after it, every experiment that can be bought, and every report.

    Many orders of cheap assays are about as good. Weighing them all lets luck break up the routine.
    """
    if screen := _next(state, ROUTINE):
        return (screen,)
    experiments = (_next(state, [name]) for name, assay in ASSAYS.items() if assay.experiment)
    return (*filter(None, experiments), *REPORTS)


def _teacher(view: View, random: Random) -> str:
    return _next(view.state, ROUTINE[:5]) or write_report(view.state.project.go, 0.99)


def _fixed(view: View, random: Random) -> str:
    """The whole routine, then a tally of good findings against poor ones."""
    grades = [finding.grade for finding in view.state.dossier]
    return _next(view.state, ROUTINE) or write_report(grades.count(GOOD) > grades.count(POOR), 0.7)


def _heuristic(view: View, random: Random) -> str:
    """One flaw sinks a target. A single poor screen is put to an experiment, if there is one."""
    poor = _flaws(view.state)
    if len(poor) > 1 or any(ASSAYS[finding.action].experiment for finding in poor.values()):
        return write_report(False, 0.95)
    checks = [_EXPERIMENTS[aspect] for aspect in poor if aspect in _EXPERIMENTS]
    return _next(view.state, (*ROUTINE[:5], *checks)) or write_report(not poor, 0.85)


def _screener(view: View, random: Random) -> str:
    """A script that heeds the experiments in the dossier, and begins none.

    The test of safety takes two moves. It makes the second, or the first would earn nothing.
    """
    poor = _flaws(view.state)
    begun = _TESTS[assays.SAFETY][1:] if list(poor) == [assays.SAFETY] else []
    return _next(view.state, (*ROUTINE[:5], *begun)) or write_report(not poor, 0.8)


def _curious(view: View, random: Random) -> str:
    """An exploring script, which runs experiments whether or not they are worth it."""
    state: State = view.state
    # The same draws at every step, which tell nothing of the target.
    rng = Random(derive_seed("curious", state.seed))
    explored = rng.sample(list(_TESTS), rng.random() < _EXPLORATION)
    poor = [f.aspect for f in state.dossier[:5] if f.aspect and f.grade == POOR]
    tests = (test for aspect in (*explored, *poor[:1]) for test in _TESTS[aspect])
    return _next(state, (*ROUTINE, *tests)) or _screener(view, random)


def _flaws(state: State) -> dict[str, Finding]:
    """The aspects whose most exact finding is poor."""
    trusted = sorted(state.dossier, key=lambda finding: -ASSAYS[finding.action].noise)
    best = {finding.aspect: finding for finding in trusted if finding.aspect}
    return {aspect: finding for aspect, finding in best.items() if finding.grade == POOR}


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
