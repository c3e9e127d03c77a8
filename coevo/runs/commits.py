"""A phase writes into a draft folder, which one rename commits."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from coevo.runs.records import read_json, write_json
from coevo.runs.results import Outcome, PhaseResult

RESULT = "result.json"


@dataclass(frozen=True)
class Receipt:
    """The content of `result.json`. It holds no path, so a run folder can be moved."""

    kind: str
    role: str
    outcome: Outcome
    seconds: float


def phase_folder(run_dir: Path, round: int, name: str) -> Path:
    return run_dir / "rounds" / f"{round:03d}" / name


def committed(run_dir: Path, round: int, name: str) -> PhaseResult | None:
    folder = phase_folder(run_dir, round, name)
    if not folder.is_dir():
        return None
    receipt = read_json(folder / RESULT, Receipt)
    return PhaseResult(
        round, name, receipt.kind, receipt.role, receipt.outcome, receipt.seconds, folder
    )


def open_draft(folder: Path) -> Path:
    """An empty draft of `folder`, in place of any that an interrupted run left."""
    draft = folder.with_name(f".{folder.name}.partial")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    return draft


def commit(draft: Path, folder: Path, receipt: Receipt) -> None:
    write_json(draft / RESULT, receipt)
    draft.rename(folder)
