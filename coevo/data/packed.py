"""Unpacking archives, Parquet files and workbooks, within a limit on what they grow to.

No header can be trusted to tell that size, and one cell can make a reader take gigabytes in one
step. So a file is first unpacked once without keeping the result. For formats whose readers do not
stream, that happens in a child process with a memory limit.
"""

import io
import os
import pickle
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile

from coevo.core import UserError
from coevo.data.cells import format_list
from coevo_guard.text import one_line

MAX_BYTES, MAX_ROWS = 4 * 2**30, 1_000_000
# Text compresses about tenfold. Whatever the ratio, a file may unpack to `_ALWAYS_BYTES`.
_MAX_RATIO, _ALWAYS_BYTES = 200, 256 * 2**20

PARQUET, WORKBOOK = (b"PAR1",), (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# The child process's exit status for a damaged file.
_DAMAGED = 3


def unpacked(path: Path) -> bytes:
    """The file's bytes, decompressed if need be, once its unpacked size has been checked."""
    try:
        path.stat()
    except OSError as error:
        raise UserError(f"cannot be read: {error.strerror}") from error
    if not path.is_file():
        raise UserError("is a folder or a pipe; name a file")
    with _reading():
        if _packing(path) == "zip" and len(names := ZipFile(path).namelist()) != 1:
            raise UserError(
                f"holds {len(names)} files: {format_list(names)}; unpack it, and name one"
            )
        check_size([path])
        return b"".join(file.read() for file in _opened(path))


def check_size(paths: Sequence[Path]) -> None:
    """Refuse files that together unpack to more than the limit."""
    if (size := sum(path.stat().st_size for path in paths)) > MAX_BYTES:
        raise UserError(f"is over the limit of {MAX_BYTES // 2**30} GiB; split it")
    limit = min(MAX_BYTES, max(_ALWAYS_BYTES, _MAX_RATIO * size))
    with _reading():
        fits = _fits if all(map(_streams, paths)) else _fits_in_a_child
        if not fits(paths, limit):
            raise UserError(
                f"unpacks to over the limit of {limit // 2**20:,} MiB for {size:,} packed bytes; "
                "split it, or save it as plain CSV or JSON Lines. In a workbook, delete stray "
                "cells that lie far from the table"
            )


def check_rows(count: int) -> None:
    if count > MAX_ROWS:
        raise UserError(f"has over {MAX_ROWS:,} rows, which is the limit; split it")


def parquet_records(content: bytes) -> Iterator[dict[str, Any]]:
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(content), pre_buffer=False)
        check_rows(file.metadata.num_rows)
        # For an index with even steps, such as issues 1 to 500, pandas stores only the range.
        indexes = (file.schema_arrow.pandas_metadata or {}).get("index_columns", ())
        ranges = [index for index in indexes if isinstance(index, dict) and index["name"]]
        batches = file.iter_batches(1024, use_threads=False)
        for place, record in enumerate(record for b in batches for record in b.to_pylist()):
            yield {str(r["name"]): r["start"] + place * r["step"] for r in ranges} | record
    except (UserError, MemoryError):
        raise
    except (pyarrow.ArrowException, OSError, ValueError, KeyError) as error:
        raise UserError(f"is a damaged Parquet file: {error}") from error


def workbook_sheets(content: bytes) -> dict[str, Sequence[Sequence[Any]]]:
    from python_calamine import CalamineError, load_workbook

    try:
        book = load_workbook(io.BytesIO(content))
        return {name: book.get_sheet_by_name(name).to_python(False) for name in book.sheet_names}
    except CalamineError as error:
        raise UserError(f"is no workbook that can be read ({error}); save it as CSV") from error


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (UserError, MemoryError):
        raise
    # Each unpacker has errors of its own.
    except Exception as error:
        raise UserError(f"cannot be read: {error}") from error


def _packing(path: Path) -> str | None:
    from fsspec.utils import infer_compression

    return infer_compression(path.name)  # type: ignore[no-any-return]


def _streams(path: Path) -> bool:
    """Whether it unpacks a bounded piece at a time. `zipfile` does not, for bzip2 and LZMA."""
    heads = (file.read(4) for file in _opened(path))
    return _packing(path) != "zip" and not any(h.startswith(PARQUET + WORKBOOK) for h in heads)


def _opened(path: Path) -> Iterator[IO[bytes]]:
    from fsspec.implementations.local import LocalFileSystem

    if (packing := _packing(path)) == "zip":
        with ZipFile(path) as archive:
            yield from map(archive.open, archive.infolist())
    else:
        with LocalFileSystem().open(path.absolute().as_posix(), compression=packing) as file:
            yield file


def _sizes(path: Path) -> Iterator[int]:
    """The size of each piece of the file, as it is unpacked."""
    for file in _opened(path):
        part = file.read(2**20)
        if part.startswith(PARQUET):
            yield from (len(pickle.dumps(row)) for row in parquet_records(part + file.read()))
        elif part.startswith(WORKBOOK):
            sheets = workbook_sheets(part + file.read()).values()
            yield from (len(pickle.dumps(row)) for sheet in sheets for row in sheet)
        else:
            while part:
                yield len(part)
                part = file.read(2**20)


def _fits(paths: Sequence[Path], limit: int) -> bool:
    return all(size <= limit for size in accumulate(s for path in paths for s in _sizes(path)))


def _fits_in_a_child(paths: Sequence[Path], limit: int) -> bool:
    # Arrow's own allocator reserves a gigabyte at a time.
    own = {"PYTHONPATH": str(Path(__file__).parents[2]), "ARROW_DEFAULT_MEMORY_POOL": "system"}
    child = subprocess.run(
        [sys.executable, "-P", "-m", __name__],
        input=pickle.dumps((paths, limit)),
        capture_output=True,
        env=os.environ | own,
    )
    if child.returncode == _DAMAGED:
        raise UserError(one_line(child.stdout.decode()))
    # A reader that is refused memory raises, panics or aborts.
    return child.returncode == 0


def _limit_memory(more: int) -> None:
    """Only Linux enforces such a limit. Elsewhere, the sizes are still counted."""
    if sys.platform == "linux":
        import resource

        used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        soft, hard = resource.getrlimit(resource.RLIMIT_AS)
        if soft == resource.RLIM_INFINITY or used + more < soft:
            resource.setrlimit(resource.RLIMIT_AS, (used + more, hard))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def _child(paths: Sequence[Path], limit: int) -> int:
    # It is imported first, so that it does not count against the memory limit.
    import pyarrow.parquet  # noqa: F401

    # A reader holds both its own copy of the data and Python's.
    _limit_memory(2 * limit)
    try:
        with _reading():
            return 0 if _fits(paths, limit) else 1
    except UserError as error:
        sys.stdout.buffer.write(str(error).encode(errors="replace"))
        return _DAMAGED


if __name__ == "__main__":
    sys.exit(_child(*pickle.load(sys.stdin.buffer)))
