"""The top of a run folder, which is derived from its committed phases."""

from collections.abc import Sequence
from pathlib import Path

from coevo.metrics.rows import Row
from coevo.runs.records import read_json, read_records, write_atomically, write_json
from coevo.runs.results import FORMAT, ROWS, History, PhaseResult, good_results, latest_adapters
from coevo.runs.selection import selection_of, up_to

HISTORY = "coevolution_history.json"


def promote(run_dir: Path, done: Sequence[PhaseResult]) -> None:
    """Copy each role's adapter that ships to `adapters/`, and its best one to `best/`.

    Once a run has been evaluated, they change only with its next evaluation.
    """
    if all(r.kind != "evaluation" for r in done) and any(run_dir.glob("rounds/*/evaluation")):
        return
    selection = selection_of(done)
    good = up_to(good_results(done), selection)
    for role, adapter in latest_adapters(good).items():
        _copy(adapter, run_dir / "adapters" / role)
        scores = {
            result.round: result.outcome.metrics[f"{role}_score"]
            for result in good
            if result.kind == "validation" and role in latest_adapters(good, result.round)
        }
        # A tie goes to the later round, which has met more opponents.
        best = max(scores, key=lambda number: (scores[number], number), default=None)
        if selection and selection.role == role:
            best = selection.round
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
    """File by file, so that any which a user has added stay."""
    folder.mkdir(parents=True, exist_ok=True)
    for file in filter(Path.is_file, adapter.iterdir()):
        write_atomically(folder / file.name, file.read_bytes())
