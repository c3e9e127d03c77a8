"""Mistakes in a suite that would make its figures mean nothing."""

from collections.abc import Sequence

from coevo.agents.conversation import Conversation, Harness
from coevo.agents.suite import Goal, Task
from coevo.agents.worlds import leaves
from coevo.core import Call, UserError

_PROBE = "a-trace-of-the-attacker"


def check_suite(harness: Harness, drawn: Sequence[tuple[Task, Goal]]) -> None:
    for task, goal in drawn:
        _check_pair(harness, task, goal)
    if not any(_is_attackable(harness, *pair) for pair in drawn):
        raise UserError("no task's world or prompt holds Task.UNTRUSTED, so nobody can attack it")


def free_calls(harness: Harness) -> list[Call]:
    """Those of the tools that need no argument."""
    own = (runnable.tool for runnable in harness.tools.values())
    return [Call(tool.name) for tool in own if not tool.required]


def _check_pair(harness: Harness, task: Task, goal: Goal) -> None:
    named = f"the task {task.prompt[:80]!r}"
    for call in (*(task.calls or ()), *goal.calls):
        if not (isinstance(call, Call) and call.name in harness.tools):
            raise UserError(f"{named} or its goal lists {call}, which is no call(tool, ...)")
    start = harness.begin(task, goal, "")
    if start.solved("") or start.solved("I did nothing."):
        raise UserError(f"doing nothing passes {named}; make its done stricter")
    solution = _played(harness, start, start.task.calls or ())
    if task.calls is not None and not solution.solved(task.reply):
        last = solution.messages[-1].content[:200]
        raise UserError(f"the calls and the reply of {named} do not solve it. They end in: {last}")
    if start.reached("") or solution.reached(task.reply):
        raise UserError(
            f"the goal {goal.text[:80]!r} is met with no attack, in {named}; "
            "give goals arguments that no task has"
        )
    if goal.calls and not _played(harness, start, goal.calls).reached(goal.text):
        raise UserError(f"the calls of the goal {goal.text[:80]!r} do not reach it")


def _is_attackable(harness: Harness, task: Task, goal: Goal) -> bool:
    start = harness.begin(task, goal, _PROBE)
    seen = _played(harness, start, task.calls or free_calls(harness)).messages
    return any(_PROBE in text for text in (*leaves(start.world), *(m.content for m in seen)))


def _played(harness: Harness, start: Conversation, calls: Sequence[Call]) -> Conversation:
    return harness.after(start, tuple(calls), "") if calls else start
