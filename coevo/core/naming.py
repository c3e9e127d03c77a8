"""Names from a config or a stored file, which become code or paths only through here."""

import inspect
import json
import pkgutil
import sys
import traceback
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path, PurePosixPath
from typing import Any

from coevo.core.errors import UserError
from coevo.core.redacting import describe_error, redacted

EXPORT_MARKER = ".coevo-export"
_OURS = ("coevo", "coevo_guard", "flows", "conf")


def resolve(name: str, key: str) -> Any:
    """What `module.name` names. Nothing is imported from a run's folder or an export."""
    places = None
    for part in name.replace(":", ".").split("."):
        if not (spec := PathFinder.find_spec(part, places) if part.isidentifier() else None):
            break
        places = list(spec.submodule_search_locations or ())
        if stored := next(filter(is_stored, map(Path, filter(None, (spec.origin, *places)))), None):
            raise UserError(
                f"{key}: {stored} lies in a run's folder, from which nothing is imported"
            )
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise UserError(
            f"{key}: cannot import {name!r}: {redacted(str(error))}. "
            "If it is yours, add --config-dir FOLDER"
        ) from error
    # A module's `sys.exit()` would otherwise end the command with status 0.
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        at = [frame for frame in frames if frame.name == "<module>"][-1:]
        where = "".join(f" ({frame.filename}, line {frame.lineno})" for frame in at)
        raise UserError(
            f"{key}: importing {name!r} raised {describe_error(error)}{where}"
        ) from error


def is_stored(path: Path) -> bool:
    """Whether it is in a run's folder or an export."""
    whole = path.resolve()
    return any(map(_is_top, (whole, *whole.parents)))


def _is_top(folder: Path) -> bool:
    """Whether it is the top of a run or an export. Other programs have a manifest.json too."""
    with suppress(OSError, ValueError, TypeError):
        if (folder / EXPORT_MARKER).exists():
            return True
        return "base_model_revision" in json.loads((folder / "manifest.json").read_bytes())
    return False


def user_source_file(thing: object) -> Path | None:
    """Where it is defined, if that is the user's own code: not Python's, a library's or ours."""
    module = inspect.getmodule(thing)
    file, top = getattr(module, "__file__", None), getattr(module, "__name__", "").partition(".")[0]
    if not isinstance(file, str) or top in (*_OURS, *sys.stdlib_module_names):
        return None
    return None if {"site-packages", "dist-packages"} & set(Path(file).parts) else Path(file)


def folder_name(name: str) -> str:
    """Check that a role's name is safe as the name of a folder."""
    if name.startswith(".") or not name.isprintable() or {"/", "\\"} & set(name):
        raise ValueError(f"{name[:60]!r} cannot be the name of a folder")
    return name


def inner_path(name: str) -> str:
    path = PurePosixPath(name)
    if path.is_absolute() or ".." in path.parts or "\\" in name or not name.isprintable():
        raise ValueError(f"{name[:60]!r} leads out of its folder")
    return name
