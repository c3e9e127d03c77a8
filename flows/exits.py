"""Exit statuses, and how a command ends on a user's mistake."""

import signal
import sys
import threading
from collections.abc import Callable, Collection

from coevo.core import UserError

DONE = 0
MISTAKE = 2
HALTED = 3
INTERRUPTED = 130


def status_of(command: Callable[[], int]) -> int:
    """Run a command. Any fault but the user's own keeps its traceback."""
    sys.unraisablehook = _repeat_lost_interrupt
    try:
        return command()
    except UserError as error:
        print(f"error: {error}", file=sys.stderr)
        return MISTAKE
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)


def _repeat_lost_interrupt(lost: "sys.UnraisableHookArgs") -> None:
    """Python drops a Ctrl-C that lands in a finaliser, as one in a long collection often does."""
    if lost.exc_type is KeyboardInterrupt:
        threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
    else:
        sys.__unraisablehook__(lost)


def worst(statuses: Collection[int]) -> int:
    return next((status for status in (MISTAKE, HALTED) if status in statuses), DONE)
