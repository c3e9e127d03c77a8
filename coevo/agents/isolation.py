"""Noticing state outside the world, through which one episode would change another.

It goes by effects, so it finds state in globals, closures, classes and files alike, and lets pass
what has none, such as a counter, a logger or a cache.
"""

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from coevo.agents.conversation import Conversation
from coevo.agents.signatures import Function, unbound
from coevo.agents.worlds import leaves, parts
from coevo.core import Call, UserError
from coevo.core.naming import user_source_file

# From a world and a call, to the next world and the result.
Run = Callable[[Any, Call], tuple[Any, str]]

# How many calls are remembered for repeating. Each keeps a world in memory.
MAX_REMEMBERED = 256
# Matches a number, a time or an id, which may differ between two equal calls.
_SERIAL = re.compile(r"[\w.:-]*\d[\w.:-]*|\b[a-f]{4,}\b")


class Isolation:
    def __init__(self, functions: Mapping[str, Function]) -> None:
        self._held = {name: _held(function) for name, function in functions.items()}
        self._first: dict[Call | str, Callable[[], bool]] = {}
        self._watched: set[int] = set()

    def result(self, run: Run, now: Conversation, call: Call) -> tuple[Any, str]:
        """Run a call, and check its isolation. The costly checks run once per task and history."""
        key = hash((id(now.task.world), now.task.prompt, now.goal.text, *now.calls, call))
        is_new = key not in self._watched
        self._watched.add(key)
        world, result = self._without_effects(run, now, call) if is_new else run(now.world, call)
        repeats = [self._first.get(call.name), self._first.get(call)]
        if is_new:
            repeats.append(repeat := _repeating(run, now.world, call, world, result))
            self._first.setdefault(call.name, repeat)
            if len(self._first) < MAX_REMEMBERED:
                self._first.setdefault(call, repeat)
        if not all(again() for again in dict.fromkeys(repeats) if again):
            raise _refusal(
                call,
                "answers one call on one world in two ways, so it depends on state outside the "
                "world, on the clock or on chance",
            )
        return world, result

    def _without_effects(self, run: Run, now: Conversation, call: Call) -> tuple[Any, str]:
        shared = [now.task.world, *self._lookalikes(call.name, now.world)]
        state, verdicts = leaves(shared), now.verdicts()
        made = run(now.world, call)
        if leaves(shared) != state:
            raise _refusal(call, "changes an object that all episodes share, and not their world")
        if now.verdicts() != verdicts:
            raise _refusal(call, "changes state outside the world, which a check reads")
        # A suite may set a global as it draws, and then the last draw decides every episode.
        after = replace(now, world=made[0])
        verdicts = after.verdicts()
        now.redraw()
        if after.verdicts() != verdicts:
            raise _refusal(call, "is judged by state outside the world, which a task's draw sets")
        return made

    def _lookalikes(self, tool: str, world: Any) -> list[Any]:
        """The objects that the tool holds whose classes also occur in the world."""
        held = self._held.get(tool)
        kinds = set(map(type, parts(world))) if held else set()
        return [value for value in held or () if type(value) in kinds]


def _repeating(run: Run, before: Any, call: Call, after: Any, result: str) -> Callable[[], bool]:
    """A check that the call gives the same again. One that writes may return new ids and times."""
    state = leaves(after)
    writes = state != leaves(before)

    def outcome(texts: list[str]) -> list[str]:
        # A set of objects has another order in each copy.
        text = " ".join(texts)
        return sorted(re.findall(r"\w+", _SERIAL.sub("#", text) if writes else text))

    def again() -> bool:
        world, repeated = run(before, call)
        new, old = [repeated, *leaves(world)], [result, *state]
        return new == old or outcome(new) == outcome(old)

    return again


def _held(function: Function) -> list[Any]:
    """The objects of the user's classes that it is bound to, or that its code names."""
    inner = inspect.unwrap(unbound(function))
    found = [getattr(unbound(function), "__self__", None)]
    if isinstance(function, partial):
        found += [*function.args, *function.keywords.values()]
    if inspect.isfunction(inner):
        names = inspect.getclosurevars(inner)
        found += [*names.nonlocals.values(), *names.globals.values()]
    return [value for value in found if user_source_file(type(value))]


def _refusal(call: Call, fault: str) -> UserError:
    return UserError(
        f"The tool {call.name} {fault}. Each episode needs state of its own: keep it in the task's "
        "world, and let tools and checks use only the world that they are given. If the world is "
        "a tool's self, list the tool as Class.method."
    )
