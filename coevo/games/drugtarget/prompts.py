"""What the planner sees."""

from coevo.core import Message
from coevo.games.drugtarget.assays import ASSAYS, REPORT
from coevo.games.drugtarget.state import State

_TASK = "Decide if a drug target is worth pursuing. Reply with one JSON action."
_COSTS = ", ".join(
    f"{name} {assay.cost}" + (f" (after {assay.needs})" if assay.needs else "")
    for name, assay in ASSAYS.items()
)
_MENU = (
    'Write {"action_type": NAME}, optionally with "parameters" and "reasoning". '
    f"Actions and their cost in credits: {_COSTS}.\n"
    f'End with {REPORT} while you have credits, and give it "final_decision" (go or no_go) and '
    '"confidence" (0 to 1). Findings are noisy, and cheap ones can mislead.'
)


def messages(state: State, menu: bool) -> tuple[Message, ...]:
    lines = [
        f"{state.project.target} for {state.project.disease}",
        f"Credits: {state.credits}",
        *(f"{finding.label}: {finding.grade}" for finding in state.dossier),
    ]
    if state.flags:
        lines.append(f"Red flags: {', '.join(state.flags)}")
    if state.note:
        lines.append(state.note)
    if state.steps_left <= 3:
        lines.append(f"Steps left: {state.steps_left}")
    system = f"{_TASK}\n{_MENU}" if menu else _TASK
    return Message("system", system), Message("user", "\n".join(lines))
