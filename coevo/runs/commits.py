"""A phase writes into a draft folder, which one rename commits."""

import hashlib
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from coevo.core import UserError
from coevo.runs.records import flush, read_json, write_json
from coevo.runs.results import ADAPTER, WEIGHTS, InnerPath, Outcome, PhaseResult, RoleName

RESULT = "result.json"


@dataclass(frozen=True)
class Receipt:
    """The content of `result.json`. Its paths are relative, so a run folder can be moved.

    `after` is the `lineage` of the phases before, and `files` has each file's checksum.
    """

    kind: str
    role: RoleName
    outcome: Outcome
    seconds: float
    after: str = ""
    files: dict[InnerPath, str] = field(default_factory=dict)


def phase_folder(run_dir: Path, round: int, name: str) -> Path:
    return run_dir / "rounds" / f"{round:03d}" / name


def committed(run_dir: Path, round: int, name: str) -> PhaseResult | None:
    folder = phase_folder(run_dir, round, name)
    if not folder.is_dir():
        return None
    receipt = read_json(folder / RESULT, Receipt)
    weights = receipt.files.get(f"{ADAPTER}/{WEIGHTS}", "")
    return PhaseResult(
        round, name, receipt.kind, receipt.role, receipt.outcome, receipt.seconds, folder, weights
    )


def open_draft(folder: Path) -> Path:
    """An empty draft of `folder`, in place of any that an interrupted run left."""
    draft = folder.with_name(f".{folder.name}.partial")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    return draft


def commit(draft: Path, folder: Path, receipt: Receipt) -> None:
    paths = sorted(filter(Path.is_file, draft.rglob("*")))
    for path in paths:
        flush(path)
    files = {path.relative_to(draft).as_posix(): checksum(path) for path in paths}
    write_json(draft / RESULT, replace(receipt, files=files))
    draft.rename(folder)


def find_damage(folder: Path) -> str:
    """What is wrong with a committed phase, if anything is."""
    try:
        for name, expected in read_json(folder / RESULT, Receipt).files.items():
            if checksum(folder / name) != expected:
                return f"{folder / name} is damaged"
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError) as error:
        return f"{error.filename} is missing"
    except UserError:
        return f"{folder / RESULT} is damaged"
    return ""


def check_intact(folder: Path) -> None:
    if problem := find_damage(folder):
        raise UserError(f"{problem}; resume the run with flows.coevolve, which redoes its phase")


def lineage(done: Sequence[PhaseResult]) -> str:
    """A digest of these phases' adapters."""
    return hashlib.sha256("".join(result.checksum for result in done).encode()).hexdigest()


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
