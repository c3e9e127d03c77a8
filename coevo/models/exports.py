"""Finding a role's folder in an export, which may be named by its top folder or its hub name."""

import re
from pathlib import Path
from typing import Any

from huggingface_hub import try_to_load_from_cache
from transformers.utils.hub import cached_file

OPTIONAL: dict[str, Any] = {"_raise_exceptions_for_missing_entries": False}
_USUAL_ROLE = "defender"
_CONFIGS = ("config.json", "adapter_config.json")
# Fetched by name, since a mirror of the hub may not list a repository's files.
_FILES = (
    *("guard.json", "model.safetensors", "adapter_model.safetensors", "generation_config.json"),
    *("tokenizer.json", "tokenizer_config.json", "chat_template.jinja"),
)
_ON_THE_HUB = re.compile(r"(\w[\w.-]*/[\w.-]+)((?:/\w[\w.-]*)*)/?")


def locate_model(name: str, revision: str | None = None) -> str:
    """A name that transformers and PEFT can load: `name` itself, if its top holds a model.

    Otherwise it is the subfolder that it names, as in `me/guard/worker`, or else the defender's.
    """
    if Path(name).is_dir():
        folders = Path(name), Path(name) / _USUAL_ROLE
        return next((str(f) for f in folders if any((f / c).is_file() for c in _CONFIGS)), name)
    if not (parts := _ON_THE_HUB.fullmatch(name)):
        return name
    repo, subfolder = parts[1], parts[2].removeprefix("/")
    if not subfolder and (_is_cached(repo, revision) or _config(repo, "", revision)):
        return name
    subfolder = subfolder or _USUAL_ROLE
    if not (config := _config(repo, subfolder, revision)):
        return name
    for file in _FILES:
        cached_file(repo, f"{subfolder}/{file}", revision=commit_of(config), **OPTIONAL)
    return str(Path(config).parent)


def commit_of(path: str) -> str | None:
    """The commit of a path in the hub's cache, or None for any other path."""
    found = re.search(r"/snapshots/([0-9a-f]{40})/", path)
    return found[1] if found else None


def exported_file(name: str, file: str) -> Path | None:
    """A file from a role's export folder, also if `name` is the merged weights inside it."""
    names = dict.fromkeys([name, name.removesuffix("/merged")])
    found = (cached_file(locate_model(own), file, **OPTIONAL) for own in names)
    return next((Path(path) for path in found if path), None)


def is_known_to_lack(name: str, file: str) -> bool:
    """Whether a missing file is known to be absent, as opposed to the hub being unreachable."""
    if not (parts := _ON_THE_HUB.fullmatch(name)) or Path(name).is_dir():
        return True
    folder = Path(locate_model(name))
    inside = str(folder).partition(f"/{commit_of(str(folder))}/")[2]
    return try_to_load_from_cache(parts[1], str(Path(inside) / file)) is not None


def _is_cached(repo: str, revision: str | None) -> bool:
    return any(
        isinstance(try_to_load_from_cache(repo, c, revision=revision), str) for c in _CONFIGS
    )


def _config(repo: str, subfolder: str, revision: str | None) -> str | None:
    files = (str(Path(subfolder) / config) for config in _CONFIGS)
    found = (cached_file(repo, file, revision=revision, **OPTIONAL) for file in files)
    return next(filter(None, found), None)
