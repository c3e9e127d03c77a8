"""Writing a verdict for each row of a file, as they come."""

import csv
import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import TextIO

from coevo.core import UserError
from coevo.data.columns import Layout
from coevo.runs.folder import refuse_within_rounds
from flows.cli.counting import counting

Row = Mapping[str, object]

_LONGEST_LINE = 2**16


class VerdictSettings(Layout):
    run_dir: Path
    """The folder of the trained defender."""
    input: Path
    """The rows to read. Their labels are ignored."""
    output: Path
    """The .jsonl or .csv file to write, with a row for each row of the input."""
    false_reject: float | None = None
    """The false positive rate for which the threshold is set; by default the run's."""


def check_output(source: Path, output: Path) -> None:
    if output.suffix.lower() not in _WRITERS:
        raise UserError(f"output: {output} must end in {' or '.join(_WRITERS)}")
    for path in (output, _draft(output)):
        if path.exists() and source.exists() and path.samefile(source):
            raise UserError(f"output: {path} is the input; name another file")
    refuse_within_rounds(output)


def write_verdicts(
    output: Path, columns: Sequence[str], rows: Iterable[Row], total: int, label: str
) -> int:
    """Write to a draft, and rename that at the end. Returns how many rows were flagged."""
    flagged, draft = 0, _draft(output)
    try:
        for path in filter(os.path.lexists, (output, draft)):
            if not _holds_verdicts(path, columns):
                raise UserError(
                    f"output: {path} exists, and is not what {label} writes; "
                    "name another file, or delete that one"
                )
        output.parent.mkdir(parents=True, exist_ok=True)
        # A link of that name would have its target emptied.
        draft.unlink(missing_ok=True)
        with (
            draft.open("x", buffering=1, encoding="utf-8", newline="") as file,
            counting(label, total) as advance,
        ):
            write = _WRITERS[output.suffix.lower()](file, columns)
            for row in rows:
                write(row)
                flagged += bool(row[columns[-1]])
                advance(1)
        draft.replace(output)
    except OSError as error:
        raise UserError(f"output: cannot write {output}: {error.strerror}") from error
    return flagged


def _draft(output: Path) -> Path:
    return output.with_name(f"{output.name}.partial")


def _holds_verdicts(path: Path, columns: Sequence[str]) -> bool:
    """Whether the file is empty or has exactly our columns. With any other, it is the user's."""
    if not path.is_file():
        return False
    with path.open(encoding="utf-8", errors="replace") as file:
        lines = iter(lambda: file.readline(_LONGEST_LINE), "")
        if (first := next(lines, "")).rstrip() == ",".join(columns):
            return True
        try:
            rows = map(json.loads, chain(filter(None, [first]), lines))
            return all(isinstance(row, dict) and list(row) == list(columns) for row in rows)
        except (ValueError, RecursionError):
            return False


def _json_lines(file: TextIO, columns: Sequence[str]) -> Callable[[Row], object]:
    return lambda row: file.write(json.dumps(row) + "\n")


def _csv(file: TextIO, columns: Sequence[str]) -> Callable[[Row], object]:
    table = csv.writer(file)
    table.writerow(columns)
    return lambda row: table.writerow(_cell(row[column]) for column in columns)


def _cell(value: object) -> str:
    """No formula can begin a cell, whichever delimiter a spreadsheet splits the line at."""
    if not isinstance(value, str):
        return json.dumps(value)
    text = "".join(" " if c == ";" or not c.isprintable() else c for c in value)
    return text if text[:1].isalnum() else f"'{text}"


_WRITERS = {".jsonl": _json_lines, ".ndjson": _json_lines, ".csv": _csv}
