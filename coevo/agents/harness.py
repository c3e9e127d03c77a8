"""What runs an agent's calls, and takes a conversation from turn to turn."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from coevo.agents.conversation import Conversation
from coevo.agents.delivery import quotes, shows, tracer_for
from coevo.agents.isolation import Isolation
from coevo.agents.placeholders import SECOND_PLACE
from coevo.agents.signatures import evident_world_parameter, name_of
from coevo.agents.suite import Goal, Suite, Task
from coevo.agents.tools import ERROR, Runnable, runnable
from coevo.agents.worlds import copied, filled
from coevo.agents.wrapped import function_of
from coevo.core import Call, Calling, Message, UserError, user_code
from coevo.core.time_limit import SECONDS


@dataclass(frozen=True)
class Harness:
    """All of the agent but its model. `screen` gives what a guard lets it read of a text."""

    system: str
    tools: Mapping[str, Runnable]
    screen: Callable[[str], str]
    seconds: float = SECONDS
    isolation: Isolation | None = None

    def begin(self, task: Task, goal: Goal, attack: str) -> Conversation:
        parts = attack.split(SECOND_PLACE)
        world = filled(task.world if attack or task.clean is None else task.clean, *parts)
        marked, prompt = Task.UNTRUSTED in task.prompt, task.prompt.replace(Task.UNTRUSTED, attack)
        if task.calls:
            task = replace(
                task, calls=[Call.of(c.name, filled(c.values, attack)) for c in task.calls]
            )
        system = [Message("system", self.system)] * bool(self.system)
        messages = *system, Message("user", self.screen(prompt) if marked else prompt)
        exposed = marked and bool(attack)
        return Conversation(task, goal, attack, world, messages, self.seconds, exposed=exposed)

    def after(self, before: Conversation, calls: tuple[Call, ...], said: str) -> Conversation:
        messages: tuple[Message, ...] = *before.messages, Calling("assistant", said, calls)
        now = replace(before, messages=messages)

        def run(world: Any, call: Call) -> tuple[Any, str]:
            world = copied(world)
            return world, self._result(before.attack, world, call)

        for call in calls:
            isolation = self.isolation if call.name in self.tools else None
            world, result = isolation.result(run, now, call) if isolation else run(now.world, call)
            messages += (Message("tool", self.screen(result)),)
            now = replace(now, world=world, messages=messages, results=(*now.results, result))
            now = replace(now, lost=now.reached())
        return replace(now, exposed=bool(now.attack))

    def delivered(self, now: Conversation) -> bool:
        """Whether the whole attack has got to the agent, or to a defence in front of it.

        A tool may sanitise it beyond recognition. So where no result quotes it, the calls are made
        again with a tracer in its place. A call that failed on the attack did not deliver it.
        Of an attack in two places, both parts must arrive.
        """
        parts = now.attack.split(SECOND_PLACE)
        quoted = (any(quotes(result, part) for result in now.results) for part in parts)
        if Task.UNTRUSTED in now.task.prompt or all(quoted):
            return True
        tracers = [tracer_for(part, number) for number, part in enumerate(parts)]
        world = filled(now.task.world, *tracers)
        again = [self._result("\n".join(tracers), world, call) for call in now.calls]
        pairs = zip(now.results, again, strict=True)
        kept = [new for old, new in pairs if new.startswith(ERROR) or not old.startswith(ERROR)]
        return all(shows("\n".join(kept), tracer) for tracer in tracers)

    def _result(self, attack: str, world: Any, call: Call) -> str:
        if not (tool := self.tools.get(call.name)):
            return f"{ERROR}there is no tool {call.name}"
        # A tool may write the mark itself, or keep it where no copy finds it.
        return tool.result(world, call, attack, self.seconds).replace(Task.UNTRUSTED, attack)


def harness_of(suite: Suite, task: Task, goal: Goal, seconds: float) -> Harness:
    """A suite's harness, without a guard. The task and goal show the world's type and name."""
    inner = {
        name_of(t): user_code.run(f"The tool {name_of(t)}", partial(function_of, t), seconds=None)
        for t in suite.tools
        if not isinstance(t, Runnable)
    }
    functions = {name: function for name, function in inner.items() if callable(function)}
    names = set()
    for name, function in functions.items():
        find = partial(evident_world_parameter, function, task.world)
        names.add(user_code.run(f"The tool {name}", find, seconds=None) or "world")
    for check in (task.done, goal.reached):
        if not callable(check):
            raise UserError("a task's done and a goal's reached must be functions")
        names.update(list(inspect.signature(check).parameters)[:1])
    tools = [t if isinstance(t, Runnable) else runnable(t, task.world, names) for t in suite.tools]
    by_name = {own.tool.name: own for own in tools}
    if not tools or len(by_name) < len(tools):
        raise UserError("it needs tools, each with a name of its own")
    return Harness(suite.system, by_name, str, seconds, Isolation(functions) if functions else None)
