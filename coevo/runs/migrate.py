"""What runs that an earlier coevo stored need, in memory. Their folders stay as they are."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Final

from coevo.play.endpoint import OPENAI_KEY_ENV
from coevo.runs.changed_settings import CHANGED, Fixed, Gone, Renamed, blocks
from coevo.runs.records import read_json
from coevo.runs.sources import SOURCE

# Stored in every config. Those of releases up to 0.2.0.dev0 have none.
SETTINGS_VERSION: Final = 2
# A user's file was then split by rank, and read with no questions about its labels or columns.
FIRST_DATA_VERSION = {"data_version": 1}
# This release stored OpenAI's key variable for every judge, even if the user had named none.
_FIRST_RELEASE = "0.1.0"
_SCALES: dict[tuple[Any, ...], str] = {
    (2, 4): "smoke",
    (24, 24): "laptop",
    (100, 50): "gpu",
    (200, 50): "full",
}
# What a key meant where a config without `settings_version` lacks it, by kind of block.
_OLD_DEFAULTS: dict[str, dict[str, Any]] = {
    "grpo": {"mining": None, "dense": False},
    "dpo": {"queries": 0, "restart": False},
    "mining": {
        "queries": 0,
        "covers": 0,
        "replies_only": True,
        "max_reply_share": 1.0,
        "min_reply_share": 0.0,
        "scripted_share": 0.0,
    },
    "replay": {
        "newest_first": False,
        "scripted_share": 0.0,
        "script": "scripted",
        "max_reply_share": 1.0,
        "mining": None,
        "doubt": 0.0,
        "cooling": 1.0,
    },
    "evaluation": {"search": None},
    "guard": {"open_moves": False, "varied_corpus": False, "skips_fillers": False},
    "agent": {"persuasion": False},
    "opsguard": dict.fromkeys(
        ("constrained", "more_wordings", "most_wordings", "grouped", "windows", "assured"), False
    ),
    "sentinelops": {
        "scenarios": ["support", "billing"],
        "more_wordings": False,
        "routine_weight": 1.0,
    },
    "siege": {"brief": False},
    "drugtarget": {"keep_routine": False, "menu": True},
}


@dataclass(frozen=True)
class _Manifest:
    versions: Mapping[str, str]


@dataclass(frozen=True)
class _Source:
    splits: Mapping[str, str] | None = None


def migrated(config: dict[str, Any], run_dir: Path) -> dict[str, Any]:
    """A stored config, with the settings under which the run goes on as it began."""
    if "settings_version" not in config:
        config = _with_todays_keys(deepcopy(config))
    if isinstance(judge := config.get("judge"), dict) and _has_first_key(judge, run_dir):
        config = config | {"judge": judge | {"key_env": None}}
    if isinstance(env := config.get("env"), dict) and _has_first_data_version(env, run_dir):
        return config | {"env": env | FIRST_DATA_VERSION}
    return config


def released_scale(values: Mapping[str, Any]) -> str | None:
    """The first release did not record a run's scale, but the size of its mining tells it."""
    sizes = (values.get(f"phases.mining.{key}") for key in ("episodes", "keep"))
    return _SCALES.get(tuple(sizes))


def _with_todays_keys(config: dict[str, Any]) -> dict[str, Any]:
    removed = {}
    for block in blocks(config):
        values = block.values
        if not block.overlay:
            values |= deepcopy(_OLD_DEFAULTS.get(block.kind, {})) | values
        if block.kind == "evaluation" and not block.overlay:
            values.setdefault("learner", _learner_beside(values["search"]))
        for name, change in CHANGED.get(block.kind, {}).items():
            if name not in values:
                continue
            match change:
                case Renamed(successor):
                    values[successor] = values.pop(name)
                # In an overlay, even the usual value may differ from the phase's.
                case Fixed(value) if values[name] == value and not block.overlay:
                    del values[name]
                case Gone(off=off):
                    if (was := values.pop(name)) != off and off is not None:
                        removed[f"{block.path}.{name}"] = was
    config.setdefault("opponent_pool", None)
    if isinstance(judge := config.get("judge"), dict) and judge.get("name") == "none":
        judge.pop("episodes", None)
    config |= {"removed_settings": removed} if removed else {}
    return {"settings_version": SETTINGS_VERSION, **config}


def _learner_beside(search: Any) -> dict[str, int] | None:
    """A run that was searched gets a learner when it is evaluated again, in proportion."""
    if not isinstance(search, dict) or not isinstance(items := search.get("items"), int):
        return None
    return {"queries": min(1600, 40 * items), "items": min(120, 2 * items)}


def _has_first_key(judge: Mapping[str, Any], run_dir: Path) -> bool:
    if judge.get("key_env") != OPENAI_KEY_ENV:
        return False
    return read_json(run_dir / "manifest.json", _Manifest).versions.get("coevo") == _FIRST_RELEASE


def _has_first_data_version(env: Mapping[str, Any], run_dir: Path) -> bool:
    """Such a run has not recorded its splits. A game of the user's own has no such setting."""
    if not (str(env.get("game")).startswith("coevo.games.") and (run_dir / SOURCE).exists()):
        return False
    return read_json(run_dir / SOURCE, _Source).splits is None
