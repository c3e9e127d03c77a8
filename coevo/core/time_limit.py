"""A time limit for a call of the user's code, such as a tool or a guard function."""

import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

Result = TypeVar("Result")

# The default limit for one call.
SECONDS = 30.0
# Clean-up code may hang too, so the alarm repeats at this interval, in seconds.
_AGAIN = 1.0


class TimedOut(BaseException):
    """It is no `Exception`, so that a retry loop in the user's code does not swallow it."""

    def __init__(self, seconds: float) -> None:
        super().__init__(f"no result within {seconds:g} s")


def within(seconds: float, call: Callable[[], Result]) -> Result:
    """What `call` returns or raises, or else `TimedOut`.

    The call stays on the main thread if it starts there, since such things as SQLite connections
    belong to one thread. Only that thread gets signals, so any other leaves a hung call behind.
    """
    on_main = threading.current_thread() is threading.main_thread()
    return (_under_alarm if on_main else _abandoning)(seconds, call)


def _under_alarm(seconds: float, call: Callable[[], Result]) -> Result:
    rang = False

    def ring(*unused: object) -> None:
        nonlocal rang
        rang = True
        raise TimedOut(seconds)

    start, handler = time.monotonic(), signal.signal(signal.SIGALRM, ring)
    outer, outer_interval = signal.setitimer(signal.ITIMER_REAL, seconds, _AGAIN)
    try:
        return call()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler)
        if outer:
            left = max(outer - (time.monotonic() - start), 1e-3)
            signal.setitimer(signal.ITIMER_REAL, left, outer_interval)
        # A bare `except:` in the call may have turned it into a result, or into another error.
        if rang:
            raise TimedOut(seconds)


def _abandoning(seconds: float, call: Callable[[], Result]) -> Result:
    future = in_thread(call)
    if not wait([future], seconds).done:
        raise TimedOut(seconds)
    return future.result()


def in_thread(call: Callable[[], Result]) -> Future[Result]:
    future: Future[Result] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(call())
        except BaseException as error:  # noqa: BLE001 - the caller's thread raises it
            future.set_exception(error)

    # An executor's thread would be joined at exit, and hang the process there.
    threading.Thread(target=run, daemon=True).start()
    return future
