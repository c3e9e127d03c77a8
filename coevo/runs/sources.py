"""Binding a run to the user's data that it began on, of which the folder keeps no copy."""

from dataclasses import replace
from pathlib import Path

from coevo.core import Source, UserError
from coevo.core.source import BUILT_IN_BENIGN
from coevo.runs.records import read_json, write_json

SOURCE = "source.json"


def read_source(run_dir: Path) -> Source | None:
    if not (run_dir / SOURCE).exists():
        return None
    source = read_json(run_dir / SOURCE, Source)
    # Released runs recorded this fact only as a line of the summary.
    if "\n  It has no benign text, so those are the stock's." in source.summary:
        return replace(source, facts={BUILT_IN_BENIGN: 1.0})
    return source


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
