"""Exit statuses, and how a command ends on a user's mistake."""

import atexit
import os
import select
import signal
import socket
import sys
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, nullcontext, suppress

from coevo.core import UserError, explain_full_disk

DONE = 0
MISTAKE = 2
HALTED = 3
# An audit broke a bound of its gate.
BREACHED = 4
INTERRUPTED = 130
# The reader of stdout has exited, as `head` does.
PIPE_CLOSED = 141
TERMINATED = 143

# For each command that is running, a function that gives the interrupt it has been sent, if any.
_listening: list[Callable[[], type[KeyboardInterrupt] | None]] = []


class Terminated(KeyboardInterrupt):
    """SIGTERM, which ends a command as Ctrl-C does."""


def status_of(command: Callable[[], int]) -> int:
    """Run a command. Any fault but the user's own keeps its traceback."""
    sys.unraisablehook = _repeat_lost_interrupt
    # A handler that is there belongs to a launcher, which may mean to requeue the job.
    is_main = threading.current_thread() is threading.main_thread()
    if is_main and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        signal.signal(signal.SIGTERM, _terminate)
    try:
        with explain_full_disk(), _keeping_interrupts() if is_main else nullcontext():
            return command()
    except UserError as error:
        print(f"error: {error}", file=sys.stderr)
        return MISTAKE
    except BrokenPipeError:
        if not _silence_a_closed_pipe():
            raise
        sys.exit(PIPE_CLOSED)
    except KeyboardInterrupt as stop:
        sys.exit(TERMINATED if isinstance(stop, Terminated) else INTERRUPTED)


def end_with_the_pipe(words: Collection[str]) -> None:
    """Die of SIGPIPE if Hydra only prints. A run must not, or any closed socket would kill it."""
    if {"--help", "-h", "--hydra-help", "--cfg", "-c", "--info", "-i"} & set(words):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)


@atexit.register
def _silence_a_closed_pipe() -> bool:
    """Point a closed stdout at nothing, or Python would report it as it exits."""
    watch = select.poll()
    watch.register(1, select.POLLERR)
    closed = any(event & (select.POLLERR | select.POLLHUP) for _, event in watch.poll(0))
    if closed:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    return closed


def raise_lost_interrupt() -> None:
    """Stop now if the command was told to, and a library's bare `except:` swallowed that."""
    is_main = threading.current_thread() is threading.main_thread()
    if is_main and _listening and (stop := _listening[-1]()):
        raise stop


@contextmanager
def _keeping_interrupts() -> Iterator[None]:
    """Native code may raise an error of its own in place of a signal's, as torch does.

    The wake-up descriptor gets each signal's number, whoever handles it by then.
    """
    stops = {signal.SIGTERM: Terminated, signal.SIGINT: KeyboardInterrupt}
    own = [n for n in stops if signal.getsignal(n) in (_terminate, signal.default_int_handler)]
    reader, writer = socket.socketpair()

    def received() -> type[KeyboardInterrupt] | None:
        with suppress(BlockingIOError):
            numbers = reader.recv(4096, socket.MSG_DONTWAIT | socket.MSG_PEEK)
            return next((stops[number] for number in own if number in numbers), None)
        return None

    with reader, writer:
        writer.setblocking(False)
        earlier = signal.set_wakeup_fd(writer.fileno(), warn_on_full_buffer=False)
        _listening.append(received)
        try:
            yield
        except Exception as error:
            if stop := received():
                raise stop from error
            raise
        finally:
            _listening.pop()
            signal.set_wakeup_fd(earlier)


def _terminate(*unused: object) -> None:
    raise Terminated


def _repeat_lost_interrupt(lost: "sys.UnraisableHookArgs") -> None:
    """Python drops a Ctrl-C that lands in a finaliser, as one in a long collection often does."""
    if issubclass(lost.exc_type, KeyboardInterrupt):
        stop = signal.SIGTERM if lost.exc_type is Terminated else signal.SIGINT
        threading.Timer(0.1, signal.raise_signal, [stop]).start()
    else:
        sys.__unraisablehook__(lost)


def worst(statuses: Collection[int]) -> int:
    return next((status for status in (MISTAKE, HALTED) if status in statuses), DONE)
