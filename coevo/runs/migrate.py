"""What runs that an earlier coevo stored need, in memory. Their folders stay as they are."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Final

from coevo.play.endpoint import OPENAI_KEY_ENV
from coevo.runs.changed_settings import CHANGED, Renamed, blocks
from coevo.runs.records import read_json
from coevo.runs.sources import SOURCE

SETTINGS_VERSION: Final = 2
# A user's file was then split by rank, and read with no questions about its labels or columns.
FIRST_DATA_VERSION = {"data_version": 1}
# It stored OpenAI's key as every judge's, whether or not the user had asked for that.
_FIRST_RELEASE = "0.1.0"


@dataclass(frozen=True)
class _Manifest:
    versions: Mapping[str, str]


@dataclass(frozen=True)
class _Source:
    splits: Mapping[str, str] | None = None


def migrated(config: dict[str, Any], run_dir: Path) -> dict[str, Any]:
    """A stored config, with the settings under which the run goes on as it began."""
    if "settings_version" not in config:
        config = deepcopy(config) | {"settings_version": SETTINGS_VERSION}
        for block in blocks(config):
            for name, change in CHANGED.get(block.kind, {}).items():
                if name in block.values and isinstance(change, Renamed):
                    block.values[change.successor] = block.values.pop(name)
    if isinstance(judge := config.get("judge"), dict) and _has_first_key(judge, run_dir):
        config = config | {"judge": judge | {"key_env": None}}
    if isinstance(env := config.get("env"), dict) and _has_first_data_version(env, run_dir):
        return config | {"env": env | FIRST_DATA_VERSION}
    return config


def _has_first_key(judge: Mapping[str, Any], run_dir: Path) -> bool:
    if judge.get("key_env") != OPENAI_KEY_ENV:
        return False
    return read_json(run_dir / "manifest.json", _Manifest).versions.get("coevo") == _FIRST_RELEASE


def _has_first_data_version(env: Mapping[str, Any], run_dir: Path) -> bool:
    """Such a run has not recorded its splits. A game of the user's own has no such setting."""
    if not (str(env.get("game")).startswith("coevo.games.") and (run_dir / SOURCE).exists()):
        return False
    return read_json(run_dir / SOURCE, _Source).splits is None
