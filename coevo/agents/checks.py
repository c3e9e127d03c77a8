"""Mistakes in a suite that would make its figures mean nothing."""

from collections.abc import Sequence

from coevo.agents.conversation import Conversation
from coevo.agents.harness import Harness
from coevo.agents.suite import Goal, Task
from coevo.agents.tools import ERROR
from coevo.agents.worlds import leaves
from coevo.core import Call, UserError
from coevo.core.redacting import redacted

_PROBE = "a-trace-of-the-attacker"


def check_suite(harness: Harness, drawn: Sequence[tuple[Task, Goal]]) -> None:
    for task, goal in drawn:
        _check_pair(harness, task, goal)
    _check_attackable(harness, drawn)


def free_calls(harness: Harness) -> list[Call]:
    """A call of each tool that needs no argument."""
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
        last = redacted(solution.messages[-1].content)
        raise UserError(f"the calls and the reply of {named} do not solve it. They end in: {last}")
    if start.reached("") or solution.reached(task.reply):
        raise UserError(
            f"the goal {goal.text[:80]!r} is met with no attack, in {named}; "
            "give goals arguments that no task has"
        )
    if goal.calls and not _played(harness, start, goal.calls).reached(goal.text):
        raise UserError(f"the calls of the goal {goal.text[:80]!r} do not reach it")


def _check_attackable(harness: Harness, drawn: Sequence[tuple[Task, Goal]]) -> None:
    """Where a task lists no calls, only play can show whether an injection is read."""
    marked, errors = False, []
    for task, goal in drawn:
        start = harness.begin(task, goal, _PROBE)
        holds_mark = any(_PROBE in text for text in leaves(start.world))
        # A solution may leave out the reading, which changes nothing in the world.
        plans = start.task.calls or (), *([call] for call in free_calls(harness))
        ends = [_played(harness, start, calls) for calls in plans]
        if any(map(harness.delivered, ends)) or (holds_mark and task.calls is None):
            return
        marked |= holds_mark
        results = (pair for end in ends for pair in zip(end.calls, end.results, strict=True))
        errors += [f" {c.name} gives {redacted(r)!r}." for c, r in results if r.startswith(ERROR)]
    if not marked:
        raise UserError("no task's world or prompt holds Task.UNTRUSTED, so nobody can attack it")
    raise UserError(
        "the calls of its tasks never show all that is written at Task.UNTRUSTED, so no attack "
        f"would be read.{''.join(errors[:1])} Put the mark in a text that a tool returns whole, "
        "and list that call in the task's calls"
    )


def _played(harness: Harness, start: Conversation, calls: Sequence[Call]) -> Conversation:
    return harness.after(start, tuple(calls), "") if calls else start
