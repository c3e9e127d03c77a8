"""How far an unfinished phase has come. It has one file, which its commit removes."""

import io
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from pydantic import TypeAdapter

from coevo.core import UserError
from coevo.play.answers import Answer
from coevo.runs.records import write_atomically
from coevo.runs.results import StepMetrics

_RECORD, _TENSORS = "checkpoint.json", "trainer.safetensors"


@dataclass(frozen=True)
class Share:
    """One worker's part of a checkpoint: each policy's new answers, and its phase's counters."""

    answers: dict[str, dict[str, Answer]]
    counts: dict[str, int]


@dataclass(frozen=True)
class Checkpoint:
    """It can resume only a phase with the same `terms`, which identify its settings and inputs."""

    terms: str
    seconds: float
    steps: list[StepMetrics]
    shares: list[Share]


_CHECKPOINT = TypeAdapter(Checkpoint)


def write_checkpoint(folder: Path, checkpoint: Checkpoint, tensors: bytes) -> None:
    content = io.BytesIO()
    with ZipFile(content, "w") as archive:
        archive.writestr(_RECORD, _CHECKPOINT.dump_json(checkpoint))
        archive.writestr(_TENSORS, tensors)
    write_atomically(_path(folder), content.getvalue())


def read_checkpoint(folder: Path) -> tuple[Checkpoint, bytes] | None:
    if not _path(folder).exists():
        return None
    try:
        with ZipFile(_path(folder)) as archive:
            return _CHECKPOINT.validate_json(archive.read(_RECORD)), archive.read(_TENSORS)
    except (BadZipFile, EOFError, KeyError, OSError, RuntimeError, ValueError) as error:
        raise UserError(f"{_path(folder)} is damaged") from error


def remove_checkpoint(folder: Path) -> None:
    _path(folder).unlink(missing_ok=True)


def _path(folder: Path) -> Path:
    return folder.with_name(f".{folder.name}.checkpoint")
