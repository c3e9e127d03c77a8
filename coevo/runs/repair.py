"""Clearing away what a resumed run cannot trust, so that it is done again."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from coevo.core import UserError
from coevo.runs.checkpoints import read_checkpoint, remove_checkpoint
from coevo.runs.commits import RESULT, Receipt, find_damage, lineage
from coevo.runs.records import read_json, set_aside
from coevo.runs.reevaluations import ADDED
from coevo.runs.results import PhaseResult


def repair(folder: Path, earlier: Sequence[PhaseResult]) -> list[str]:
    """Set aside what is damaged or stale in a phase. Returns what the user should be told."""
    return list(_repair_phase(folder, earlier) if folder.is_dir() else _repair_checkpoint(folder))


def _repair_phase(folder: Path, earlier: Sequence[PhaseResult]) -> Iterator[str]:
    # A run that was killed just after the commit leaves its checkpoint behind.
    remove_checkpoint(folder)
    if problem := find_damage(folder):
        set_aside(folder)
        yield f"{problem}, so its phase is done again."
        return
    # On a GPU, a redone phase gives a slightly different adapter. What was trained from the old
    # one is still good, but what was measured on it is not true of the new one.
    receipt = read_json(folder / RESULT, Receipt)
    if not receipt.role and receipt.after not in ("", lineage(earlier)):
        if receipt.kind == "evaluation":
            for added in filter(Path.exists, map(folder.with_name, ADDED)):
                set_aside(added)
        set_aside(folder)
        yield f"{folder} measured an adapter that has been trained anew, so it is done again."


def _repair_checkpoint(folder: Path) -> Iterator[str]:
    try:
        read_checkpoint(folder)
    except UserError as error:
        remove_checkpoint(folder)
        yield f"{error}, so its phase starts again."
