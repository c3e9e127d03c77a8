"""What a stored run may do on this machine only if it is the user's own, or they trust it."""

import hashlib
import inspect
import os
import shlex
import sqlite3
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from coevo.core import UserError
from coevo.core.game import missing_parts
from coevo.core.naming import resolve, user_source_file
from coevo.play.endpoint import key_variable
from coevo.runs.folder import CONFIG, flatten, read_config, read_manifest

# What a command does with a run: load its models, build its game and phases, ask its served
# players, or ask its judge.
Use = Literal["models", "code", "players", "judge"]
EVERY_USE: tuple[Use, ...] = ("models", "code", "players", "judge")
STORE = Path(".coevo")
# The tag of a tracker's record of a run that began elsewhere. Such a record proves no ownership.
ADOPTED = "coevo.adopted"

_FACTORIES = ("coevo.games.remote.connect", "coevo.games.remote.game.connect")
_FOLLOW = "follow its link"
_PARAMS = f"""
select key, value from params where run_uuid in
(select run_uuid from tags where key = 'coevo.id' and value = ?)
and run_uuid not in (select run_uuid from tags where key = '{ADOPTED}')
"""


class Risk(NamedTuple):
    """What the stored `settings` would do."""

    settings: Mapping[str, Any]
    effect: str


def check_trust(
    run_dir: Path, uses: Collection[Use], typed: Mapping[str, Any] = {}, store: Path = STORE
) -> None:
    """`typed` are the command's own settings, and `store` holds the user's tracker."""
    run_id = read_manifest(run_dir).id
    for risk in risks(run_dir, uses, typed=typed):
        if _mark(run_id, risk).exists() or risk.settings.items() <= typed.items():
            continue
        tracked = _tracked(run_id, run_dir, store)
        # In a run that the tracker knows, a symlink is taken to be the user's own.
        is_link = risk.effect.startswith(_FOLLOW)
        same = all(tracked.get(key) == str(value) for key, value in risk.settings.items())
        if not (same or (is_link and tracked)):
            raise UserError(
                f"{run_dir} would {risk.effect}, and is not known to be your own run. If you trust "
                f"it, say so once: coevo trust {shlex.quote(f'run_dir={run_dir}')}"
            )


def trust(run_dir: Path, any_key: bool = True) -> list[Risk]:
    """Mark a run as trusted, for as long as its risky settings stay as they are.

    Without `any_key`, an address is trusted only if its key is set, and so has been checked.
    """
    run_id, found = read_manifest(run_dir).id, list(risks(run_dir, EVERY_USE, any_key))
    for risk in found:
        _mark(run_id, risk).parent.mkdir(parents=True, exist_ok=True)
        _mark(run_id, risk).touch()
    return found


def risks(
    run_dir: Path, uses: Collection[Use], any_key: bool = False, typed: Mapping[str, Any] = {}
) -> Iterator[Risk]:
    """Each risk in turn. It is lazy, since finding a later one may import code."""
    yield from _links(run_dir)
    values = flatten(read_config(run_dir))
    for key, value in values.items():
        owner, _, name = key.rpartition(".")
        said = f"{key} of its {CONFIG}"
        if "code" in uses and "${" in str(value):
            yield Risk({key: value}, f"read this machine's variables, by {said}")
        if "models" in uses and name == "trust_remote_code" and value:
            model = {k: values.get(k) for k in (key, f"{owner}.name")}
            yield Risk(model, f"run code from the repository of {values.get(f'{owner}.name')!r}")
        # The command's own address takes the stored one's place.
        if (
            name == "url"
            and typed.get(key) in (None, value)
            and owner.partition(".")[0] in uses
            and value
        ):
            named = values.get(f"{owner}.key_env")
            variable = key_variable(str(value), str(named) if named else None)
            if variable and (any_key or os.environ.get(variable)):
                sending = {key: value, **({f"{owner}.key_env": named} if named else {})}
                yield Risk(sending, f"send your {variable!r} to {value!r}")
        if "code" in uses and isinstance(value, str) and not _is_harmless(key, value, values):
            yield Risk({key: value}, f"run {value!r}, which {said} names")


def _is_harmless(key: str, name: str, values: Mapping[str, Any]) -> bool:
    """Parts and suites are used only if they are of their kind, so just their import counts."""
    of_agents = str(values.get("env.game")).startswith("coevo.agents.")
    named = key.endswith("._target_") or (of_agents and key == "env.suite")
    called = key == "env.game" or (of_agents and key == "env.guard" and not Path(name).is_dir())
    if not (named or called) or not name or name in _FACTORIES:
        return True
    parts = name.replace(":", ".").split(".")
    # Importing a script runs it.
    if "__main__" in parts or (parts[0] in sys.stdlib_module_names and parts[1:]):
        return False
    if named:
        return True
    found = resolve(name, key)
    return bool(user_source_file(found)) or (
        key == "env.game" and inspect.isclass(found) and _plays(found)
    )


def _plays(kind: type) -> bool:
    return set(missing_parts(kind)) <= {"roles", "scenarios"}


def _links(run_dir: Path) -> Iterator[Risk]:
    """The symlinks that lead out of the run, except a Hub download's links to its cache."""
    top = run_dir.resolve()
    for folder, folders, files in os.walk(top):
        for link in filter(Path.is_symlink, (Path(folder, name) for name in folders + files)):
            target, name = Path(os.path.realpath(link)), link.relative_to(top).as_posix()
            cached = target.parent.name == "blobs" and top.is_relative_to(target.parent.parent)
            if not (target.is_relative_to(top) or cached):
                yield Risk({name: str(target)}, f"{_FOLLOW} {name!r} to {str(target)!r}")


def state_folder() -> Path:
    """Where coevo keeps what belongs to this user, and to no run."""
    home = Path(os.environ.get("XDG_STATE_HOME") or "~/.local/state").expanduser()
    return home.absolute() / "coevo"


def _mark(run_id: str, risk: Risk) -> Path:
    name = hashlib.sha256(repr((run_id, dict(risk.settings))).encode()).hexdigest()
    return state_folder() / "trusted" / name


def _tracked(run_id: str, run_dir: Path, store: Path) -> dict[str, str]:
    """The settings that a local MLflow has of this run. Released runs have left no other trace."""
    uri = os.environ.get("MLFLOW_TRACKING_URI", "")
    databases: Sequence[Path] = [store / "mlflow.db", Path(uri.removeprefix("sqlite:///"))]
    found: dict[str, str] = {}
    for path in (path.resolve() for path in databases if path.is_file()):
        if not path.is_relative_to(run_dir.resolve()):
            with (
                suppress(sqlite3.Error),
                closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as db,
            ):
                found |= dict(db.execute(_PARAMS, [run_id]).fetchall())
    return found
