"""Exit statuses, and how a command ends on a user's mistake."""

import sys
from collections.abc import Callable, Collection

from coevo.core import UserError

DONE = 0
MISTAKE = 2
HALTED = 3
INTERRUPTED = 130


def status_of(command: Callable[[], int]) -> int:
    """Run a command. Any fault but the user's own keeps its traceback."""
    try:
        return command()
    except UserError as error:
        print(f"error: {error}", file=sys.stderr)
        return MISTAKE
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)


def worst(statuses: Collection[int]) -> int:
    return next((status for status in (MISTAKE, HALTED) if status in statuses), DONE)
