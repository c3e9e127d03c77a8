"""Progress through a known number of things: a bar on a terminal, and lines in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.progress import Progress

from flows.cli.exits import raise_lost_interrupt
from flows.cli.logfile import plain_console

_SECONDS_A_LINE = 10


@contextmanager
def counting(label: str, total: int) -> Iterator[Callable[[int], None]]:
    console, said, done = plain_console(sys.stdout), time.monotonic(), 0
    with Progress(console=console, transient=True, disable=not console.is_interactive) as bar:
        task = bar.add_task(label, total=total)

        def advance(count: int) -> None:
            nonlocal done, said
            raise_lost_interrupt()
            done += count
            bar.advance(task, count)
            if bar.disable and (done == total or time.monotonic() - said > _SECONDS_A_LINE):
                console.print(f"  {done:,}/{total:,}")
                said = time.monotonic()

        yield advance
