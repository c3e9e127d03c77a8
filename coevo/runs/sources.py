"""Binding a run to the user's data that it began on, of which the folder keeps no copy."""

from pathlib import Path

from coevo.core import Source, UserError
from coevo.runs.records import read_json, write_json

SOURCE = "source.json"


def read_source(run_dir: Path) -> Source | None:
    return read_json(run_dir / SOURCE, Source) if (run_dir / SOURCE).exists() else None


def check_source(run_dir: Path, source: Source | None) -> None:
    began = read_source(run_dir)
    if source and not began and (run_dir / "rounds").exists():
        raise UserError(missing_source(run_dir))
    if began and not (source and source.digest == began.digest):
        raise UserError(
            f"env.{began.setting}: the data has changed since {run_dir} began on it; "
            f"give the same data, or name a new folder. It began with:\n{began.summary}"
        )


def missing_source(run_dir: Path) -> str:
    return f"{run_dir / SOURCE} is missing, so the run's data cannot be checked; put it back"


def write_source(run_dir: Path, source: Source | None) -> None:
    if source:
        write_json(run_dir / SOURCE, source)
