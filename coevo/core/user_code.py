"""Calls of the user's code, which may hang, exit, be async, or raise with a key in its message."""

import inspect
import traceback
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from coevo.core import UserError
from coevo.core.event_loop import wait_for
from coevo.core.redacting import describe_error, redacted
from coevo.core.time_limit import TimedOut, within

Result = TypeVar("Result")


class Unsupported(Exception):
    """User code that cannot be run as meant. The message follows the code's name in a sentence."""


def run(name: str, call: Callable[[], Result], seconds: float | None, advice: str = "") -> Result:
    """Call user code, and turn any failure into a redacted `UserError`.

    The original exception is dropped, since tracebacks are stored and it may hold a key.
    """
    try:
        return call() if seconds is None else within(seconds, call)
    except KeyboardInterrupt:
        raise
    except TimedOut as error:
        fault = f"{name} gave {error}. Fix the hang, or raise env.timeout."
    except Unsupported as error:
        fault = f"{name} {error}"
    except UserError as error:
        fault = redacted(str(error), whole=True)
    except BaseException as error:  # noqa: BLE001 - `sys.exit(0)` must not pass for a result
        fault = f"{name} raised {describe_error(error)}{_place(error)}. {advice}"
    raise UserError(fault.strip())


def awaited(value: Any) -> Any:
    while inspect.isawaitable(value):
        value = wait_for(value)
    return value


def source(function: Callable[..., Any]) -> str:
    """A function's source code, or "" if it has no file."""
    return _source(getattr(inspect.unwrap(function), "__code__", None))


@lru_cache(256)
def _source(code: Any) -> str:
    try:
        return inspect.getsource(code)
    except (OSError, TypeError):
        return ""


def _place(error: BaseException) -> str:
    """The last line in the traceback that is the user's own: not Python's, a library's or ours."""
    others = Path(inspect.__file__).parent, Path(__file__).parents[1]
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        file = Path(frame.filename)
        is_library = "site-packages" in file.parts or any(map(file.is_relative_to, others))
        if file.suffix == ".py" and not is_library:
            return f" ({file}, line {frame.lineno})"
    return ""
