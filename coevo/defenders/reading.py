"""A guard's windows and threshold, as its run and its export store them."""

from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from coevo.config.settings import StoredSettings
from coevo.core import UserError
from coevo.core.source import BUILT_IN_BENIGN
from coevo.data.settings import DATA_VERSION
from coevo.defenders.threshold import Calibration
from coevo.games.guard.prompts import DEFENDER
from coevo.models.settings import FIXED_DAY, DefenderSettings, ModelSettings
from coevo.runs.records import read_json
from coevo.runs.results import CALIBRATION
from coevo.runs.run import Run
from coevo.runs.sources import read_source

READING = "guard.json"
_GAME = "coevo.games.guard.GuardGame"


@dataclass(frozen=True)
class Reading:
    """What a guard needs beside its weights. `revision` is that of an adapter's base.

    `data_version` says how its run split the user's texts, and `built_in_only` that none of the
    benign ones that set its threshold were the user's. It scores `scripts` that its model lacks.
    """

    window: int | None
    calibration: Calibration
    flags: tuple[str, ...] = ()
    revision: str | None = None
    day: date = FIXED_DAY
    data_version: int | None = None
    built_in_only: bool = False
    scripts: tuple[str, ...] = ()
    skips_fillers: bool = False


def reading_of(run: Run, settings: StoredSettings) -> Reading | None:
    """None unless the run trained a guard."""
    if not (run.evaluation / READING).exists():
        return None
    env, source = settings.env, read_source(run.path)
    built_in = not env.game_settings.get("texts") or (source and source.facts.get(BUILT_IN_BENIGN))
    return replace(
        read_json(run.evaluation / READING, Reading),
        flags=flags_of(settings.defender),
        revision=settings.pinned_base(run, env.defender).revision,
        day=run.manifest.day,
        data_version=env.game_settings.get("data_version", DATA_VERSION),
        built_in_only=env.game == _GAME and bool(built_in),
    )


def triage_reading(run: Run) -> Reading | None:
    """None unless the run set a threshold on a user's issues."""
    if not ((run.evaluation / CALIBRATION).exists() and read_source(run.path)):
        return None
    return Reading(None, read_json(run.evaluation / CALIBRATION, Calibration))


def exported_reading(defender: DefenderSettings) -> Reading | None:
    """None unless the defender is a guard's export, in a folder or on the hub."""
    if not (name := defender.adapter or defender.model) or defender.url:
        return None
    # An export's own folder is read without transformers, which takes seconds to import.
    own = (folder / READING for folder in (Path(name), Path(name) / DEFENDER))
    if file := next(filter(Path.is_file, own), None):
        return read_json(file, Reading)
    from coevo.models.exports import exported_file
    from coevo.models.loading import explain_load_errors

    key = "defender.adapter" if defender.adapter else "defender.model"
    with explain_load_errors(ModelSettings(name=name).renamed(name, key), key):
        if path := exported_file(name, READING):
            return read_json(path, Reading)
        if _may_be_an_export(name):
            raise UserError(
                f"{key}: {name} was trained by coevo, and its {READING}, which has its windows and "
                "its threshold, cannot be fetched. Go online, or name a whole copy of its folder."
            )
    return None


def flags_of(defender: DefenderSettings) -> tuple[str, ...]:
    """The labels that are named, or else those with which an exported classifier flags."""
    own = None if defender.flags or defender.adapter else exported_reading(defender)
    return own.flags if own else defender.flags


def _may_be_an_export(name: str) -> bool:
    """Offline, transformers reports a file that it could not fetch as one that does not exist."""
    from coevo.models.classifier import CORRECTS_SPELLING
    from coevo.models.exports import exported_file, is_known_to_lack

    config = None if is_known_to_lack(name, READING) else exported_file(name, "config.json")
    return bool(config and CORRECTS_SPELLING in config.read_text(encoding="utf-8"))
