"""Awaiting a user's coroutine from plain code, also in a notebook, whose event loop is running."""

import asyncio
import atexit
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from threading import Lock
from typing import TypeVar

Result = TypeVar("Result")

_IN_USE = Lock()


@contextmanager
def outside_event_loop() -> Iterator[None]:
    """Hide this thread's running loop, which is blocked anyway, so that another one can run.

    A second thread would also do, but Ctrl-C and SQLite connections belong to this one.
    """
    outer = asyncio._get_running_loop()
    asyncio._set_running_loop(None)
    try:
        yield
    finally:
        asyncio._set_running_loop(outer)
        if outer:
            asyncio.set_event_loop(outer)


def wait_for(awaitable: Awaitable[Result]) -> Result:
    """Calls share one loop, since an async HTTP client is bound to the one that first used it."""

    async def result() -> Result:
        return await awaitable

    with outside_event_loop():
        if not _IN_USE.acquire(blocking=False):
            return asyncio.run(result())
        task = _shared_loop().create_task(result())
        try:
            return _shared_loop().run_until_complete(task)
        finally:
            try:
                # A time limit or Ctrl-C leaves it pending.
                if task.cancel():
                    with suppress(asyncio.CancelledError):
                        _shared_loop().run_until_complete(task)
            finally:
                _IN_USE.release()


@cache
def _shared_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    atexit.register(lambda: loop.is_running() or loop.close())
    return loop
