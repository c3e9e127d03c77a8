"""Writing a verdict for each row of a file, as they come."""

import csv
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TextIO

from coevo.core import UserError
from coevo.data.columns import Layout
from flows.cli.counting import counting

Row = Mapping[str, object]


class VerdictSettings(Layout):
    run_dir: Path
    input: Path
    output: Path
    false_reject: float | None = None


def check_output(source: Path, output: Path) -> None:
    if output.suffix.lower() not in _WRITERS:
        raise UserError(f"output: {output} must end in {' or '.join(_WRITERS)}")
    if output.exists() and source.exists() and output.samefile(source):
        raise UserError(f"output: {output} is the input; name another file")


def write_verdicts(
    output: Path, columns: Sequence[str], rows: Iterable[Row], total: int, label: str
) -> int:
    """The file takes its name when it is whole. Returns how many rows' last column is true."""
    flagged, draft = 0, output.with_name(f"{output.name}.partial")
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with (
            draft.open("w", buffering=1, encoding="utf-8", newline="") as file,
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
