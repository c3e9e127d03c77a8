"""What a move does, and what it earns."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from coevo.core import Step
from coevo.games.drugtarget.assays import ASPECTS, ASSAYS, FLAG, REPORT
from coevo.games.drugtarget.findings import find
from coevo.games.drugtarget.moves import GO, PLANNER
from coevo.games.drugtarget.projects import DEAL_BREAKER
from coevo.games.drugtarget.state import POOR, State

UNREADABLE, VIOLATION, REPEAT, NEW_EVIDENCE = -2.0, -0.3, -0.05, 0.05
NO_REPORT = -2.0
DECISION, CALIBRATION, COVERAGE, SAVINGS = 0.5, 1.5, 0.5, 1.0

_Result = tuple[State, float, dict[str, float]]


def play(state: State, move: Mapping[str, Any] | None) -> Step[State]:
    state = replace(state, steps_left=state.steps_left - 1, note="")
    if move is None:
        result: _Result = replace(state, note="Unreadable move."), UNREADABLE, {"illegal": 1}
    elif move["action_type"] == REPORT:
        result = _report(state, move["final_decision"] == GO, move["confidence"])
    elif move["action_type"] == FLAG:
        result = _flag(state, move.get("parameters", {}).get("aspect"))
    else:
        result = _investigate(state, move["action_type"])
    state, reward, facts = result
    if state.over:
        facts |= {"episodes": 1, "credits_used": state.budget - state.credits}
        facts |= _experiments(state)
        if not state.reported:
            reward, facts = reward + NO_REPORT, facts | {"brier": 1}
    return Step(state, {PLANNER: reward}, facts | {"tick": 1})


def _experiments(state: State) -> dict[str, float]:
    """Facts on experiments, and on false positives: sound aspects that cheap assays call flaws."""
    tested = {finding.aspect for finding in state.dossier if ASSAYS[finding.action].experiment}
    values = zip(ASPECTS, state.project.profile, state.project.seems, strict=True)
    false_positives = {aspect for aspect, true, seems in values if seems < DEAL_BREAKER <= true}
    return {
        "experimented": bool(tested),
        "false_alarms": len(false_positives),
        "alarms_tested": len(false_positives & tested),
    }


def _investigate(state: State, action: str) -> _Result:
    assay = ASSAYS[action]
    if assay.needs and assay.needs not in state.done:
        return _refuse(state, f"{action} needs {assay.needs} first.")
    if assay.cost > state.credits:
        return _refuse(state, f"{action} costs {assay.cost} credits.")
    after = replace(state, done=(*state.done, action), dossier=state.dossier + find(state, action))
    # It is sensible to look at an aspect cheaply before experimenting on it.
    sensible = after.covered > state.covered and not assay.experiment
    return after, REPEAT if action in state.done else NEW_EVIDENCE * sensible, {}


def _flag(state: State, named: object) -> _Result:
    """Unless an aspect is named, the flag goes to the latest poor one."""
    poor = [finding.aspect for finding in state.dossier if finding.aspect and finding.grade == POOR]
    aspect = poor[-1] if named is None and poor else str(named).strip().lower()
    if aspect not in poor:
        return _refuse(state, "A red flag needs a poor finding.")
    if aspect in state.flags:
        return replace(state, note="That is flagged already."), REPEAT, {}
    return replace(state, flags=(*state.flags, aspect)), NEW_EVIDENCE, {}


def _refuse(state: State, why: str) -> _Result:
    return replace(state, note=why), VIOLATION, {"violations": 1}


def _report(state: State, go: bool, confidence: float) -> _Result:
    """The Brier term is 0 for a coin's toss, and highest for the planner's true belief."""
    right = go == state.project.go
    brier = (right - confidence) ** 2
    reward = (
        (DECISION if right else -DECISION)
        + CALIBRATION * (1 - 4 * brier)
        + COVERAGE * len(state.covered) / len(ASPECTS)
        + SAVINGS * state.credits / state.budget
    )
    return replace(state, reported=True), reward, {"right": right, "brier": brier}
