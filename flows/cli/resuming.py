"""What a run folder has stored wins. Only what the user typed is compared with it."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from coevo.config.settings import RunSettings, StoredSettings
from coevo.core import UserError
from coevo.play.endpoint import CONNECTION
from coevo.runs.changed_settings import refuse_changed
from coevo.runs.folder import CONFIG, flatten, read_config, read_manifest, refuse_changes
from coevo.runs.migrate import released_scale
from coevo.runs.trust import EVERY_USE, check_trust
from flows.cli.config import checked

# The groups whose choice shows in a run's settings, and where.
_NAMED_BY = {"env": ["name"], "algo": ["name"], "judge": ["name"], "model": ["name", "tiny"]}
_LISTED = 3


def comparable(config: Mapping[str, Any]) -> dict[str, Any]:
    """What must be the same for a run to resume."""
    connection = dict.fromkeys(CONNECTION, True)
    free: Any = {"judge": connection, "players": {"__all__": connection}}
    # A best response's rows are named for its budget, so they cannot be mixed up.
    free["response"] = True
    # They change only rounding, and a run that is out of memory needs them changed.
    free["model"] = {"pack_tokens", "train_tokens", "activation_checkpointing"}
    settings = checked(RunSettings, config)
    free["env"] = connection if "url" in settings.env.game_settings else {"timeout"}
    return settings.model_dump(mode="json", exclude=free)


def stored_settings(run_dir: Path) -> RunSettings:
    try:
        return checked(RunSettings, read_config(run_dir))
    except UserError as error:
        raise UserError(f"{run_dir / CONFIG}: {error}") from error


def resumed(
    run_dir: Path, config: DictConfig, groups: Mapping[str, str | None], keys: Mapping[str, bool]
) -> tuple[dict[str, Any], str]:
    """The folder's settings with the typed `keys` of `config` laid over them, and a notice."""
    StoredSettings.of(run_dir)
    own = {key: _plain(config, key) for key in map(str, config)}
    check_trust(run_dir, EVERY_USE, flatten(own), Path(config.tracking.dir))
    stored = stored_settings(run_dir).model_dump(mode="json")
    if removed := stored.get("removed_settings"):
        used = ", ".join(f"{key}={value}" for key, value in removed.items())
        raise UserError(
            f"run_dir: {run_dir} began with {used}, which this coevo lacks, so it cannot train "
            "on as it began. Resume it with the coevo that wrote it. All other commands take it"
        )
    values = OmegaConf.create(stored)
    for key, is_set in keys.items():
        _lay_over(values, key, config if is_set else None)
    merged: Any = OmegaConf.to_container(values)
    refuse_changed(merged, keys)
    fresh = {key: own[key] for key in stored if key in own}
    # The command need not describe a whole run.
    with suppress(UserError):
        fresh = checked(RunSettings, fresh).model_dump(mode="json")
    old, new = flatten(stored), flatten(fresh)
    overruled = [k for k in new if k not in keys and old.get(k, new[k]) != new[k]]

    if not (began := read_manifest(run_dir).choices):
        scale = released_scale({key: value for key, value in old.items() if key not in keys})
        began = {**groups, "scale": scale or groups.get("scale")}
    changes: dict[str, tuple[object, object]] = {}
    for group, option in groups.items():
        if group in _NAMED_BY:
            names = (f"{group}.{name}" for name in _NAMED_BY[group])
            changes |= {k: (old[k], new[k]) for k in names if old[k] != new.get(k, old[k])}
        # An option's contents may have changed since, so only another option is a change.
        elif overruled and began.get(group) != option:
            changes[group] = began.get(group), option
    refuse_changes(run_dir, changes)

    notice = "Resuming with the settings that this folder has stored"
    if overruled:
        some = ", ".join(f"{key}={old[key]!s:.40}" for key in overruled[:_LISTED])
        more = f" and {len(overruled) - _LISTED} more" * (len(overruled) > _LISTED)
        notice += f", which win over this command's defaults: {some}{more}"
    return merged, f"{notice}."


def _lay_over(values: DictConfig, key: str, config: DictConfig | None) -> None:
    try:
        if config is not None:
            OmegaConf.update(values, key, _plain(config, key), merge=False)
        elif parent := OmegaConf.select(values, key.rpartition(".")[0]):
            parent.pop(key.rpartition(".")[2], None)
    except (OmegaConfBaseException, IndexError) as error:
        raise UserError(f"{key}: {str(error).splitlines()[0]}") from error


def _plain(config: DictConfig, key: str) -> Any:
    """A value that is still needed stays `???`, as the folder may have it."""
    try:
        value = OmegaConf.select(config, key)
        return OmegaConf.to_container(value, resolve=True) if OmegaConf.is_config(value) else value
    except OmegaConfBaseException as error:
        raise UserError(f"{key}: {str(error).splitlines()[0]}") from error
