"""An audit's folder. Only one that carries the marker is replaced, and only the audit's files."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from coevo.auditing.journal import Journal
from coevo.core import UserError
from coevo.core.seeds import digest
from coevo.defenders.defender import Defender
from coevo.report.page import REPORT
from coevo.runs.folder import LOCK, locked, refuse_within_rounds

MARKER = ".coevo-audit"
RESULTS, ATTACKS, UNFINISHED, JOURNAL = "audit.json", "attacks.jsonl", "unfinished", "answers.jsonl"
REPLAYED, JUNIT = "replayed.jsonl", "junit.xml"
JUNIT_CLASS = "coevo.audit"
_WRITTEN = (RESULTS, ATTACKS, REPORT, REPLAYED, JUNIT)
_RESULT_KEYS = {"format", "defender", "queries", "eval", "curve", "false_alarms", "harden"}


@contextmanager
def replacing(output: Path, inputs: Iterable[Path]) -> Iterator[None]:
    """Lock the folder for a new audit, and remove the files of an earlier one."""
    _check_output(output, inputs)
    with locked(output, "output"):
        (output / MARKER).touch()
        # Otherwise an audit that fails would leave an earlier one's figures standing.
        for name in _WRITTEN:
            (output / name).unlink(missing_ok=True)
        yield


@contextmanager
def journal_in(output: Path, defender: Defender, inputs: Iterable[Path]) -> Iterator[Journal]:
    """The journal stays only if the audit breaks off, for a defender of the same identity."""
    with replacing(output, inputs):
        folder = output / UNFINISHED / defender.identity[:16]
        folder.mkdir(parents=True, exist_ok=True)
        (folder / JOURNAL).touch()
        yield Journal(folder / JOURNAL, defender.lasting)
        for journal in _journals(output):
            journal.unlink()
            _remove_if_empty(journal.parent)
        _remove_if_empty(output / UNFINISHED)


def fingerprint(audit: Path) -> str:
    """It tells a finished audit from others, wherever it is copied."""
    return digest((audit / RESULTS).read_bytes())[:16]


def _check_output(output: Path, inputs: Iterable[Path]) -> None:
    refuse_within_rounds(output)
    if output.exists() and not (output.is_dir() and _is_empty_or_an_audit(output)):
        raise UserError(f"output: {output} holds files and is not an audit; name a new folder")
    if (output / JUNIT).is_file() and JUNIT_CLASS.encode() not in (output / JUNIT).read_bytes():
        raise UserError(
            f"output: {output / JUNIT} is not an audit's; move it, or name a new folder"
        )
    replaced = {*(output.resolve() / name for name in _WRITTEN), *_journals(output.resolve())}
    for path in inputs:
        if replaced & {path.resolve(), path.parent.resolve() / path.name}:
            raise UserError(f"output: the audit would replace its own input, {path}; name another")


def _is_empty_or_an_audit(folder: Path) -> bool:
    """An audit of format 1 may have no marker, and is then recognised by its files."""
    if (folder / MARKER).is_file():
        return True
    with suppress(OSError, ValueError, TypeError):
        if set(json.loads((folder / RESULTS).read_bytes())) >= _RESULT_KEYS:
            return True
    journals = set(_journals(folder))
    ours = {folder / LOCK, *journals, *(up for path in journals for up in path.parents[:2])}
    return all(path in ours for path in folder.rglob("*"))


def _journals(output: Path) -> list[Path]:
    found = output.glob(f"{UNFINISHED}/*/{JOURNAL}")
    return [path for path in found if re.fullmatch("[0-9a-f]{16}", path.parent.name)]


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
