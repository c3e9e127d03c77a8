"""The top of a run folder, which is derived from its committed phases."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from coevo.evaluation.rows import Row
from coevo.runs.commits import open_draft
from coevo.runs.records import read_json, read_records, write_json
from coevo.runs.results import FORMAT, ROWS, History, PhaseResult, good_results, latest_adapters

HISTORY = "coevolution_history.json"


def promote(run_dir: Path, done: Sequence[PhaseResult]) -> None:
    """Copy each role's last good adapter to `adapters/`, and its best one to `best/`."""
    good = good_results(done)
    for role, adapter in latest_adapters(good).items():
        _copy(adapter, run_dir / "adapters" / role)
        scores = {
            result.round: result.outcome.metrics[f"{role}_score"]
            for result in good
            if result.kind == "validation" and role in latest_adapters(good, result.round)
        }
        # A tie goes to the later round, which has met more opponents.
        best = max(scores, key=lambda number: (scores[number], number), default=None)
        _copy(latest_adapters(good, best)[role], run_dir / "best" / role)


def write_history(run_dir: Path, done: Sequence[PhaseResult]) -> History:
    halted = any(result.outcome.status == "halted" for result in done)
    evaluations = [result for result in done if result.kind == "evaluation"]
    history = History(
        FORMAT,
        "halted" if halted else "completed",
        [{"round": r.round, **r.outcome.metrics} for r in done if r.kind == "validation"],
        read_records(evaluations[-1].folder / ROWS, Row) if evaluations else [],
    )
    write_json(run_dir / HISTORY, history)
    return history


def read_history(run_dir: Path) -> History:
    return read_json(run_dir / HISTORY, History)


def _copy(adapter: Path, folder: Path) -> None:
    draft = open_draft(folder)
    shutil.copytree(adapter, draft, dirs_exist_ok=True)
    shutil.rmtree(folder, ignore_errors=True)
    draft.rename(folder)
