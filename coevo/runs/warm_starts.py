"""A cache of warm starts, shared by runs that would train the same one."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from coevo.core import UserError
from coevo.runs.commits import find_damage, open_draft
from coevo.runs.records import set_aside


@contextmanager
def shared(kept: Path, folder: Path) -> Iterator[None]:
    """Around the training of `folder`: fill it from `kept`, or else keep it there afterwards.

    A second run waits for the first, so that they do not both train it.
    """
    try:
        kept.parent.mkdir(parents=True, exist_ok=True)
        held = FileLock(kept.with_suffix(".lock")).acquire()
    except OSError as error:
        raise UserError(f"warm_starts: cannot write to {kept.parent} ({error.strerror})") from error
    with held:
        if kept.is_dir() and find_damage(kept):
            set_aside(kept)
        _copy(kept, folder)
        yield
        _copy(folder, kept)


def _copy(source: Path, target: Path) -> None:
    if source.is_dir() and not target.is_dir():
        draft = open_draft(target)
        shutil.copytree(source, draft, dirs_exist_ok=True)
        draft.rename(target)
