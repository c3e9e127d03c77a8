"""Rows from evaluating a run again, kept by round so that a resume neither loses nor mixes them."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from coevo.evaluation.rows import Row
from coevo.runs.commits import phase_folder
from coevo.runs.records import read_records, write_records
from coevo.runs.results import History, Told

_WORST = "best_response_worst.jsonl"


def add_rows(run_dir: Path, last_round: int, rows: Iterable[Row]) -> None:
    write_records(_path(run_dir, last_round), _merged([*_kept(run_dir, last_round), *rows]))


def with_added_rows(history: History, run_dir: Path, last_round: int) -> History:
    return replace(history, eval=_merged([*history.eval, *_kept(run_dir, last_round)]))


def keep_worst(run_dir: Path, last_round: int, worst: Iterable[Told]) -> None:
    """The newest best response's worst episodes."""
    write_records(_path(run_dir, last_round).with_name(_WORST), worst)


def kept_worst(run_dir: Path, last_round: int) -> list[Told]:
    path = _path(run_dir, last_round).with_name(_WORST)
    return read_records(path, Told) if path.exists() else []


def _path(run_dir: Path, last_round: int) -> Path:
    return phase_folder(run_dir, last_round, "evaluation").with_name("reevaluation.jsonl")


def _kept(run_dir: Path, last_round: int) -> list[Row]:
    path = _path(run_dir, last_round)
    return read_records(path, Row) if path.exists() else []


def _merged(rows: Iterable[Row]) -> list[Row]:
    """One row per figure: the newest."""
    return list({(r.role, r.policy, r.opponent, r.scenario, r.metric): r for r in rows}.values())
