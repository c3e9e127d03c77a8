"""Copies of a user's world, of any class, with text at its marks."""

import copy
from collections import deque
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

from coevo.agents.suite import Task
from coevo.core import UserError

_Change = Callable[[Any], Any]


def copied(world: Any) -> Any:
    try:
        return copy.deepcopy(world)
    except TypeError as error:
        raise UserError(
            f"Each episode needs its own world, but copy.deepcopy refuses this one: {error}. "
            "Keep files and connections out of it."
        ) from error


def filled(world: Any, text: str) -> Any:
    def fill(leaf: Any) -> Any:
        marked = isinstance(leaf, str) and Task.UNTRUSTED in leaf
        return leaf.replace(Task.UNTRUSTED, text) if marked else leaf

    return _mapped(copied(world), fill, set())


def leaves(world: Any) -> list[str]:
    """Its texts and numbers, in an order that is the same in every process."""
    found: list[str] = []

    def note(leaf: Any) -> Any:
        found.extend([str(leaf)] * isinstance(leaf, str | int | float))
        return leaf

    _mapped(copied(world), note, set())
    return sorted(found)


def _mapped(value: Any, change: _Change, seen: set[int]) -> Any:
    """What is mutable changes in place, so that two references to it stay one thing."""

    def inner(part: Any) -> Any:
        return _mapped(part, change, seen)

    if isinstance(value, str | int | float | type | FunctionType | ModuleType | None):
        return change(value)
    if isinstance(value, tuple | frozenset):
        return getattr(type(value), "_make", type(value))(map(inner, value))
    if id(value) in seen:
        return value
    seen.add(id(value))
    if isinstance(value, dict | set | list | deque):
        parts = list(map(inner, value.items() if isinstance(value, dict) else value))
        value.clear()
        # A Counter would count the pairs.
        whole = dict(parts) if isinstance(value, dict) else parts
        (value.extend if isinstance(value, list | deque) else value.update)(whole)
        return value
    slots = (name for kind in type(value).__mro__ for name in getattr(kind, "__slots__", ()))
    for name in (*getattr(value, "__dict__", ()), *slots):
        # A copy shares an enum's members, and their insides, with the original.
        if not name.endswith("_") or not name.startswith("_"):
            old = getattr(value, name, None)
            if (new := inner(old)) is not old:
                object.__setattr__(value, name, new)
    return value
