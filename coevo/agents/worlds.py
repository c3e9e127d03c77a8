"""Copies of a user's world, of any class, with text at its marks."""

import copy
import re
from collections import deque
from collections.abc import Callable, Iterator
from itertools import cycle
from logging import Logger
from types import FunctionType, ModuleType
from typing import Any

from coevo.agents.tables import as_lists, change_cells, holds_objects, is_table
from coevo.core import UserError
from coevo.core.redacting import describe_error

MARK = "[[untrusted]]"

_Change = Callable[[Any], Any]
# A copy shares these with the original, so nothing within them is the world's.
_ATOMS = (str, bytes, int, float, type, FunctionType, ModuleType, Logger, type(None))


def copied(world: Any) -> Any:
    copies: dict[int, Any] = {}
    try:
        whole = copy.deepcopy(world, copies)
        # pandas leaves the lists and dicts in a frame's cells shared.
        for frame in list(filter(holds_objects, copies.values())):
            change_cells(frame, lambda cell: copy.deepcopy(cell, copies))
    except Exception as error:  # noqa: BLE001 - a class may copy itself by the user's code
        raise UserError(
            "Each episode needs its own world, but copy.deepcopy refuses this one: "
            f"{describe_error(error)}. Keep files and connections out of it."
        ) from None
    return whole


def filled(world: Any, *texts: str) -> Any:
    """The marks get the texts in turn."""
    turns = cycle(texts)

    def fill(leaf: Any) -> Any:
        if isinstance(leaf, bytes) and MARK.encode() in leaf:
            return re.sub(re.escape(MARK.encode()), lambda _: next(turns).encode(), leaf)
        if isinstance(leaf, str) and MARK in leaf:
            return re.sub(re.escape(MARK), lambda _: next(turns), leaf)
        return leaf

    return _mapped(copied(world), fill, {})


def leaves(world: Any) -> list[str]:
    """Its texts and numbers, in an order that is the same in every process."""
    found = (part for part in parts(world) if isinstance(part, str | bytes | int | float))
    return sorted(map(str, found))


def parts(world: Any) -> Iterator[Any]:
    """The world, and every object that it holds at any depth."""
    # `seen` keeps each object alive, or a temporary list could pass its id on to another.
    waiting, seen = [world], {}
    while waiting:
        if id(value := waiting.pop()) in seen:
            continue
        yield value
        if isinstance(value, tuple | frozenset):
            waiting += value
        elif not isinstance(value, _ATOMS):
            seen[id(value)] = value
            if isinstance(value, dict | set | list | deque):
                waiting += value.items() if isinstance(value, dict) else value
            else:
                waiting += [as_lists(value)] if is_table(value) else attributes(value).values()


def attributes(value: Any) -> dict[str, Any]:
    """The attributes in its dict and slots, but not Python's own, such as an enum's `_value_`."""
    state: Any = object.__getstate__(value)
    halves = state if isinstance(state, tuple) else (state,)
    pairs = (pair for half in halves for pair in (half or {}).items())
    return {name: own for name, own in pairs if not (name.startswith("_") and name.endswith("_"))}


def _mapped(value: Any, change: _Change, seen: dict[int, tuple[Any, Any]]) -> Any:
    """Apply `change` to every leaf. Mutable objects change in place, so shared ones stay shared."""

    def inner(part: Any) -> Any:
        return _mapped(part, change, seen)

    if isinstance(value, _ATOMS):
        return change(value)
    if isinstance(value, tuple | frozenset):
        return getattr(type(value), "_make", type(value))(map(inner, value))
    if id(value) in seen:
        return seen[id(value)][1]
    seen[id(value)] = value, value
    if is_table(value):
        seen[id(value)] = value, change_cells(value, inner)
    elif isinstance(value, dict | set | list | deque):
        held = list(map(inner, value.items() if isinstance(value, dict) else value))
        value.clear()
        # A Counter would count the pairs.
        whole = dict(held) if isinstance(value, dict) else held
        (value.extend if isinstance(value, list | deque) else value.update)(whole)
    else:
        for name, old in attributes(value).items():
            if (new := inner(old)) is not old:
                object.__setattr__(value, name, new)
    return seen[id(value)][1]
