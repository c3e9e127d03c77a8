"""Opening a run folder: a new one, or one that the same settings began."""

import platform
import re
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

import yaml
from filelock import FileLock, Timeout
from pydantic import Field

from coevo.core import UserError
from coevo.models.settings import FIXED_DAY
from coevo.runs.migrate import migrated
from coevo.runs.records import read_json, write_atomically, write_json
from coevo.runs.results import FORMAT

CONFIG = "config.yaml"
MANIFEST = "manifest.json"
LOG = "coevo.log"
LOCK = ".coevo.lock"
# Where `harden` saves what it is given in memory, before the run begins.
INPUTS = "inputs"

Comparable = Callable[[Mapping[str, Any]], Mapping[str, Any]]

_PACKAGES = ("coevo", "torch", "transformers", "trl", "peft", "accelerate", "scikit-learn")


@dataclass(frozen=True)
class Manifest:
    """What a run began with. `id` lets trackers find the run again, wherever its folder moves.

    `choices` are the options of its config groups, `day` is the date that its prompts show, and
    `given` the checksum of the user's adapter. `revisions` are those of the roles' own bases, and
    `code` has checksums of the user's modules. The first release recorded none of the five.
    """

    format: int
    id: Annotated[str, Field(pattern=r"^[\w-]+$")]
    versions: dict[str, str]
    base_model_revision: str | None
    world_size: int
    choices: dict[str, str | None] = field(default_factory=dict)
    day: date = FIXED_DAY
    given: str | None = None
    revisions: dict[str, str | None] = field(default_factory=dict)
    code: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class _Format:
    format: int


@dataclass(frozen=True)
class RunFolder:
    """A locked folder that `config` may run in."""

    path: Path
    config: Mapping[str, Any]

    def begin(
        self,
        revision: str | None,
        world_size: int = 1,
        choices: Mapping[str, str | None] = {},
        given: str | None = None,
        revisions: Mapping[str, str | None] = {},
        code: Mapping[str, str] = {},
    ) -> Manifest:
        """Bind the folder to its config. Until the model has loaded, any config may have it."""
        if (self.path / MANIFEST).exists():
            manifest = read_manifest(self.path)
            check_revision(manifest, revision, revisions)
            check_given(manifest, given)
        else:
            versions = {"python": platform.python_version(), **{p: version(p) for p in _PACKAGES}}
            manifest = Manifest(
                FORMAT,
                uuid.uuid4().hex,
                versions,
                revision,
                world_size,
                dict(choices),
                date.today(),
                given,
                dict(revisions),
                dict(code),
            )
            write_json(self.path / MANIFEST, manifest)
        write_atomically(
            self.path / CONFIG, yaml.safe_dump(dict(self.config), sort_keys=False).encode()
        )
        return manifest


@contextmanager
def open_folder(
    path: Path, config: Mapping[str, Any], comparable: Comparable = dict
) -> Iterator[RunFolder]:
    """Lock `path` for a run of `config`, or refuse it and leave it as it is."""
    check_folder(path, config, comparable)
    with locked(path):
        # Another process may have begun and ended a run between the check and the lock.
        check_folder(path, config, comparable)
        yield RunFolder(path, config)


@contextmanager
def locked(path: Path, key: str = "run_dir") -> Iterator[None]:
    lock = FileLock(path / LOCK, blocking=False)
    try:
        path.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout as error:
        raise UserError(
            f"{key}: another process is using {path}; wait for it, or name another folder"
        ) from error
    except OSError as error:
        raise UserError(
            f"{key}: cannot write to {path} ({error.strerror}); name another folder"
        ) from error
    try:
        yield
    finally:
        lock.release()


def check_folder(path: Path, config: Mapping[str, Any], comparable: Comparable = dict) -> None:
    """`comparable` gives the part of a config that must match the folder's."""
    if not path.exists():
        return
    if not path.is_dir():
        raise UserError(f"run_dir: {path} is a file; name a folder")
    if not (path / MANIFEST).exists():
        if {entry.name for entry in path.iterdir()} - {LOG, LOCK, INPUTS, f".{MANIFEST}.partial"}:
            raise UserError(f"run_dir: {path} holds files and is not a run; name a new folder")
        return
    read_manifest(path)
    if has_begun(path):
        _check_same(path, flatten(comparable(read_config(path))), flatten(comparable(config)))


def refuse_within_rounds(output: Path) -> None:
    """A run reads whatever lies under `rounds/` as its own records."""
    whole = output.resolve()
    for folder in (whole, *whole.parents):
        if folder.name == "rounds" and (folder.parent / MANIFEST).exists():
            raise UserError(f"output: {output} lies among a run's records; name another place")


def has_begun(path: Path) -> bool:
    """Whether the folder is bound to its settings."""
    return (path / MANIFEST).exists() and ((path / CONFIG).exists() or (path / "rounds").exists())


def check_revision(
    manifest: Manifest, revision: str | None, own: Mapping[str, str | None] = {}
) -> None:
    bases = {f"bases.{role}": (manifest.revisions.get(role), now) for role, now in own.items()}
    for key, (began, now) in {"model": (manifest.base_model_revision, revision), **bases}.items():
        if began and now and began != now:
            raise UserError(
                f"{key}: the run began on revision {began}, but this is {now}; "
                f"add +{key}.revision={began}"
            )


def check_given(manifest: Manifest, given: str | None) -> None:
    if manifest.given and manifest.given != given:
        raise UserError(
            "The adapter that this run started from has changed since; "
            "put it back, or name a new run_dir."
        )


def day_of(path: Path) -> date:
    return read_manifest(path).day if (path / MANIFEST).exists() else FIXED_DAY


def read_manifest(path: Path) -> Manifest:
    if not (path / MANIFEST).is_file():
        raise UserError(f"run_dir: {path} is not a run, as it has no {MANIFEST}; name a run folder")
    found = read_json(path / MANIFEST, _Format).format
    if found != FORMAT:
        raise UserError(
            f"run_dir: {path} has format {found}, and this coevo reads format {FORMAT}; "
            "use the coevo that wrote it, or name a new folder"
        )
    return read_json(path / MANIFEST, Manifest)


def read_config(path: Path) -> dict[str, Any]:
    try:
        config = yaml.safe_load((path / CONFIG).read_bytes())
    except (OSError, yaml.YAMLError, ValueError, RecursionError) as error:
        raise UserError(f"{path / CONFIG} is missing or damaged: {error}") from error
    if not isinstance(config, dict):
        raise UserError(f"{path / CONFIG} is damaged: it holds no settings")
    return migrated(config, path)


def flatten(config: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Values by dotted key, as they are named on the command line."""
    flat: dict[str, Any] = {}
    for key, value in config.items():
        name = f"{prefix}{key}"
        flat |= flatten(value, f"{name}.") if isinstance(value, Mapping) else {name: value}
    return flat


def _check_same(path: Path, old: dict[str, Any], new: dict[str, Any]) -> None:
    # The revision that really loads is compared instead, so that pinning it is no change.
    free = {key for key in old | new if re.fullmatch(r"(model|bases\.\w+)\.revision", key)}
    if isinstance(old.get("rounds"), int) and new["rounds"] > old["rounds"]:
        free.add("rounds")
    changed = (key for key in (old.keys() | new.keys()) - free if old.get(key) != new.get(key))
    refuse_changes(path, {key: (old.get(key, "unset"), new.get(key, "unset")) for key in changed})


def refuse_changes(path: Path, changes: Mapping[str, tuple[object, object]]) -> None:
    if lines := [f"  {key}: was {old}, now {new}" for key, (old, new) in sorted(changes.items())]:
        fix = "Leave these out to resume it (only rounds may grow), or name a new folder."
        raise UserError("\n".join([f"run_dir: {path} began with other settings:", *lines, fix]))
