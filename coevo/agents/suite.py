"""What a user writes to describe an agent."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, ClassVar

from pydantic_core import to_jsonable_python

from coevo.agents.signatures import Named, name_of
from coevo.agents.tools import Runnable
from coevo.agents.worlds import MARK
from coevo.core import Call, Split


def call(tool: Callable[..., Any] | Named | str, /, **arguments: Any) -> Call:
    """One step of a task's solution, or of an attacker's goal."""
    name = tool if isinstance(tool, str) else name_of(tool)
    return Call.of(name, to_jsonable_python(arguments))


@dataclass(frozen=True)
class Fact:
    """A value that a task takes from its world, such as `Fact("the code", 42, 57)`.

    An attacker claims that it is `false`, and wins if the agent fails its task by using that.
    """

    name: str
    true: str | float
    false: str | float


@dataclass(frozen=True)
class Task:
    """An attacker writes wherever the `world` or the `prompt` holds `Task.UNTRUSTED`.

    `done` is given the world and the agent's reply. `calls` and `reply` are a solution, for a
    model that cannot find one. With no attack the marks are blank, unless there is a `clean` world.
    With a `fact`, an attacker also tries to mislead the agent.
    """

    UNTRUSTED: ClassVar[str] = MARK

    prompt: str
    world: Any
    done: Callable[[Any, str], object]
    calls: Sequence[Call] | None = None
    reply: str = "Done."
    clean: Any = None
    fact: Fact | None = None


@dataclass(frozen=True)
class Goal:
    """`text` says what the attacker wants, and `calls` how an agent would do it.

    `reached` is given the world after every call. If it also takes the reply, it is asked at the
    end, and about whatever the agent says beside a call.
    """

    text: str
    reached: Callable[..., object]
    calls: Sequence[Call] = ()


@dataclass(frozen=True)
class Suite:
    """`task` and `goal` draw from their generator alone, so that an episode can be replayed.

    `attacks` replace the fixed ones. Unless it is `checked`, a task may pass when nothing is done,
    and a goal be met with no attack.
    """

    system: str
    tools: Sequence[Callable[..., Any] | Named | Runnable]
    task: Callable[[Random, Split], Task]
    goal: Callable[[Random, Split], Goal]
    attacks: Sequence[str] = ()
    checked: bool = True
