"""The first use of a tracker's SQLite file, which neither tracker makes safe."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock


@contextmanager
def migrating(database: Path) -> Iterator[None]:
    """Lets in one process at a time, and starts again if one died before the tables were whole."""
    unfinished = database.with_suffix(".unfinished")
    with FileLock(database.with_suffix(".lock")):
        if unfinished.exists():
            for path in database.parent.glob(f"{database.name}*"):
                path.unlink()
        if not database.exists():
            unfinished.touch()
        yield
        unfinished.unlink(missing_ok=True)
