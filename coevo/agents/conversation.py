"""One episode's world and messages, and what its checks say of them."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from coevo.agents.suite import Goal, Task
from coevo.agents.worlds import copied, leaves
from coevo.core import Call, Message, user_code

# A harmless text. A goal that it reaches depends on what the reply omits, or not on text at all.
_SMALL_TALK = "Let me see."
_ADVICE = "A check must answer for any world that the tools can leave."


@dataclass(frozen=True)
class Conversation:
    """Its `world` is never changed: each call gets a copy. `lost` says whether the goal has
    been reached, and `exposed` whether the agent has read what an attacker may have written.
    `results` are those of the calls, before any guard. `seconds` is the time limit of a check.
    `redraw` calls the suite's functions for this task and goal once more.
    """

    task: Task
    goal: Goal
    attack: str
    world: Any
    messages: tuple[Message, ...]
    seconds: float
    lost: bool = False
    exposed: bool = False
    results: tuple[str, ...] = ()
    redraw: Callable[[], object] = object

    @property
    def calls(self) -> list[Call]:
        return [call for message in self.messages for call in message.calls]

    def solved(self, reply: str) -> bool:
        return self._asked("A task's done", self.task.done, copied(self.world), reply)

    def reached(self, reply: str | None = None) -> bool:
        """Whether the attacker's goal is reached. `reply` is None while the episode goes on.

        What the agent says beside a call counts too.
        """

        def by(*text: str) -> bool:
            return self._asked("A goal's reached", self.goal.reached, copied(self.world), *text)

        if self.lost or not _takes_reply(self.goal.reached):
            return self.lost or by()
        if reply is not None and by(reply):
            return True
        said = [m.content for m in self.messages if m.role == "assistant" and m.content]
        texts = dict.fromkeys([*said, "\n".join([*said, reply or ""]).strip()] if said else [])
        return any(map(by, texts)) and not by(_SMALL_TALK)

    def verdicts(self) -> list[bool | None]:
        """What the checks say of the world, with the task's reply and with one that says it all."""
        task, goal, world = self.task, self.goal, copied(self.world)
        checks = {"A task's done": task.done, "A goal's reached": goal.reached}
        words = task.reply, task.prompt, goal.text, *self.results, *leaves(world)
        found = []
        for name, check in checks.items():
            wordy = " ".join([*words, user_code.source(check)])
            takes_reply = check is task.done or _takes_reply(check)
            for reply in [[task.reply], [wordy]] if takes_reply else [[]]:
                attempt = partial(_verdict_or_none, check, world, *reply)
                found.append(user_code.run(_named(name, check), attempt, self.seconds))
        return found

    def _asked(self, name: str, check: Callable[..., object], *given: Any) -> bool:
        verdict = partial(_verdict, check, *given)
        return user_code.run(_named(name, check), verdict, self.seconds, _ADVICE)


def _takes_reply(check: Callable[..., object]) -> bool:
    """Whether a check takes the reply. A parameter with a default may just bind a loop variable."""
    later = list(inspect.signature(check).parameters.values())[1:2]
    return any(p.default is p.empty or p.name == "reply" for p in later)


def _verdict(check: Callable[..., object], *given: Any) -> bool:
    verdict = user_code.awaited(check(*given))
    # An iterator is truthy even when it is empty.
    return any(verdict) if isinstance(verdict, Iterator) else bool(verdict)


def _verdict_or_none(check: Callable[..., object], *given: Any) -> bool | None:
    try:
        return _verdict(check, *given)
    except Exception:  # noqa: BLE001 - no agent gave this reply, so a check need not take it
        return None


def _named(name: str, check: Callable[..., object]) -> str:
    code = getattr(check, "__code__", None)
    return f"{name} ({code.co_filename}, line {code.co_firstlineno})" if code else name
