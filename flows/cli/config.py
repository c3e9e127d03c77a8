"""Checking loose settings, with mistakes put in words."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from pydantic import Field, NonNegativeFloat, ValidationError

from coevo.core import Settings, UserError
from coevo.core.errors import problem_in_words
from coevo.export.hub import HubSettings
from coevo.launch.settings import LaunchSettings

Checked = TypeVar("Checked", bound=Settings)

OmegaConf.register_new_resolver("first_set", lambda one, other: one or other, replace=True)


class TrackingSettings(Settings):
    dir: Path
    """The folder for MLflow's and Prefect's SQLite stores, and MLflow's artifacts."""
    experiment: str = Field(min_length=1)
    """The name of the MLflow experiment."""
    log_adapters: bool
    """Copy the final adapters to MLflow."""
    share_texts: bool = False
    """Send records, reports, adapters and error messages to a server that coevo did not start."""


class CommandSettings(Settings):
    """Keys that do not decide a run's result. They are not stored, and may change on a resume."""

    run_dir: str | None = Field(min_length=1, coerce_numbers_to_str=True)
    """The run's folder; by default a new one under `runs/`. Name an earlier run to resume it."""
    dry_run: bool
    """Show the plan, the prompts and the scripts' scores, and train nothing."""
    best_response: bool
    """At the end, train a fresh adversary against the defender."""
    retry_delays: list[NonNegativeFloat] = Field(max_length=50)
    """The seconds before each retry of a phase that met a transient error."""
    warm_starts: Path | None
    """A folder through which runs share their warm starts."""
    replay: Path | None = None
    """An audit's folder. The defender trains against its attacks' moves, on training items."""
    launch: LaunchSettings
    tracking: TrackingSettings
    hub: HubSettings


def config_dirs(hydra: Any) -> list[str]:
    """What `--config-dir` names."""
    sources = hydra.runtime.config_sources
    return [s.path for s in sources if s.provider.endswith("command-line") and s.schema == "file"]


def import_from(folders: Sequence[str]) -> None:
    """A user's game or phase may lie beside its config."""
    sys.path += [folder for folder in folders if folder not in sys.path]


def resolved(config: DictConfig, keys: Iterable[Any]) -> dict[str, Any]:
    def plain(value: Any) -> Any:
        nested = OmegaConf.is_config(value)
        return (
            OmegaConf.to_container(value, resolve=True, throw_on_missing=True) if nested else value
        )

    try:
        return {str(key): plain(config[key]) for key in keys}
    except OmegaConfBaseException as error:
        raise UserError(f"{error.full_key}: {str(error).splitlines()[0]}") from error


def checked(kind: type[Checked], values: Mapping[str, Any]) -> Checked:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        raise UserError("\n".join(map(_in_words, error.errors()))) from error


def _in_words(problem: Mapping[str, Any]) -> str:
    path = list(problem["loc"])
    key = ".".join(map(str, path))
    if problem["type"] == "extra_forbidden":
        return f"{key}: there is no such setting; remove it or correct its name"
    if problem["type"] == "missing":
        return f"{key}: is needed; add {key}=VALUE"
    if path[-1:] in (["url"], ["key_env"], ["endpoint"]) or isinstance(problem["input"], dict):
        # What was given there by mistake may be a key.
        return problem_in_words(problem)
    return f"{problem_in_words(problem)} (got {problem['input']!r})"
