"""Turning a full disk and out-of-memory errors, from any library, into a `UserError`."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager

from coevo.core.errors import UserError

_FULL_DISK = (
    *map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)),
    "database or disk is full",
)
_NO_MEMORY = ("out of memory", "can't allocate memory", os.strerror(errno.ENOMEM))


@contextmanager
def explain_full_disk() -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        if cause := _found(error, _FULL_DISK):
            raise UserError(
                f"A file could not be written ({cause}). Make room on the disk, and repeat the "
                "command. With the same run_dir=, a run goes on where it was."
            ) from error
        raise


@contextmanager
def explain_out_of_memory(doing: str, advice: str) -> Iterator[None]:
    try:
        yield
    except (MemoryError, OSError, RuntimeError) as error:
        if isinstance(error, MemoryError) or _found(error, _NO_MEMORY):
            raise UserError(f"Out of memory in {doing}: {advice}") from error
        raise


def _found(error: BaseException, phrases: tuple[str, ...]) -> str:
    return next((phrase for phrase in phrases if phrase in str(error)), "")
