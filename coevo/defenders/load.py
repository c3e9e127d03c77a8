"""The one way from a name or an object to a defender."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from coevo.config.settings import trusted_settings
from coevo.core import UserError
from coevo.core.errors import first_problem
from coevo.core.naming import resolve
from coevo.core.seeds import digest
from coevo.core.time_limit import SECONDS
from coevo.defenders.defender import THRESHOLD, Defender
from coevo.defenders.function import FunctionDefender
from coevo.defenders.local import LocalDefender, Weights
from coevo.defenders.reading import exported_reading, reading_of, triage_reading
from coevo.defenders.served import ServedDefender
from coevo.defenders.threshold import check_rate
from coevo.metrics.rows import TRAINED
from coevo.models.settings import FIXED_DAY, DefenderSettings, EngineName, ModelSettings
from coevo.play.endpoint import Endpoint
from coevo.runs.folder import CONFIG, MANIFEST
from coevo.runs.run import Run, open_run

DefenderSource = Defender | Run | Endpoint | Callable[[list[str]], Any] | str | Path

_IMPORT_PATH = re.compile(r"[^\W\d]\w*([.:][^\W\d]\w*)+")


def load_defender(
    source: DefenderSource,
    *,
    threshold: float | None = None,
    false_reject: float | None = None,
    flags: Sequence[str] = (),
    timeout: float = SECONDS,
) -> Defender:
    """A defender from a run, an export, a model or an adapter, an `Endpoint`, or a function.

    A run, an export or a model is named by its folder, and the last two also by a hub name. A
    function takes a list of texts and returns their scores; `module.name` names one.

    A guard flags what scores above `threshold`: by default the one that its run set, or else 0.5.
    `false_reject` moves a run's to that false positive rate. `flags` are the labels by which a
    classifier flags, and `timeout` is in seconds, for one call of a function.
    """
    check_rate(false_reject)
    if threshold is not None and false_reject is not None:
        raise UserError("Give either threshold or false_reject, since each sets the threshold.")
    if isinstance(source, Defender | Endpoint):
        if threshold is not None or false_reject is not None or flags:
            raise UserError("threshold, false_reject and flags are for a name, a run or a function")
        return source if isinstance(source, Defender) else ServedDefender(source)
    if isinstance(source, Run):
        return from_run(source, threshold, false_reject)
    if callable(source):
        return _calibrated(from_function(source, threshold, timeout), false_reject)
    if not isinstance(source, str | Path):
        raise UserError(f"A {type(source).__name__} is no defender; see help(load_defender).")
    path = Path(source).expanduser()
    # A model's folder may have one of these, and a damaged run may lack one.
    if sum((path / part).exists() for part in (MANIFEST, CONFIG, "rounds")) > 1:
        return from_run(open_run(path), threshold, false_reject)
    if not path.is_dir():
        if "://" in str(source):
            raise UserError("For a served model, give Endpoint(url=..., model=...).")
        if isinstance(source, Path) or not source or path.exists():
            raise UserError(f"{str(source)!r} is no folder of a run, an export or a model")
        if _IMPORT_PATH.fullmatch(source):
            return _calibrated(from_function(source, threshold, timeout), false_reject)
    try:
        given = DefenderSettings(model=str(source), threshold=threshold, flags=tuple(flags))
    except ValidationError as error:
        raise UserError(first_problem(error)) from error
    return _calibrated(from_model(given, false_rate=false_reject), false_reject)


def from_run(
    run: Run, threshold: float | None = None, false_rate: float | None = None
) -> LocalDefender:
    """The round that the run ships."""
    settings = trusted_settings(run)
    role, reading = settings.env.defender, reading_of(run, settings) or triage_reading(run)
    weights = run_weights(run, role, reading.flags if reading else ())
    return LocalDefender(
        f"the defender of {run.path}",
        digest(run.manifest.id, run.players[role].adapter, threshold, false_rate),
        weights,
        reading,
        DefenderSettings(threshold=threshold),
        false_rate,
        TRAINED,
        run,
        run.path,
    )


def run_weights(run: Run, role: str, flags: tuple[str, ...] = ()) -> Weights:
    """Of any role that the run trained."""
    settings, adapter = trusted_settings(run), run.adapter(role)
    model, (_, key) = settings.pinned_base(run, role), settings.base_of(role)
    return Weights(model, key, lambda: adapter, settings.playing_engine, flags, run.manifest.day)


def from_model(
    given: DefenderSettings,
    base: ModelSettings | None = None,
    key: str = "model",
    engine: EngineName = "tree",
    false_rate: float | None = None,
) -> LocalDefender:
    """An export, or a model or adapter of the user's. `base` has such options as its `dtype`."""
    name, reading = str(given.adapter or given.model), exported_reading(given)
    model = (base or ModelSettings(name=name)).renamed(given.model or name, str(given.key))
    if reading and not model.revision and Path(model.name).is_dir():
        model = model.model_copy(update={"revision": reading.revision})

    @cache
    def adapter() -> Path | None:
        from coevo.defenders.given import given_adapter

        return given_adapter(model, key, given, may_classify=True)

    flags = given.flags or (reading.flags if reading and not given.adapter else ())
    weights = Weights(model, key, adapter, engine, flags, reading.day if reading else FIXED_DAY)
    folders = [Path(own) for own in (given.model, given.adapter) if own]
    files = sorted((f.name, f.stat().st_mtime_ns) for folder in folders for f in folder.glob("*"))
    identity = digest(given.model, given.adapter, given.threshold, given.flags, false_rate, files)
    folder = Path(name).resolve() if Path(name).is_dir() else None
    return LocalDefender(name, identity, weights, reading, given, false_rate, folder=folder)


def from_function(
    source: Callable[[list[str]], Any] | str, threshold: float | None, timeout: float
) -> FunctionDefender:
    function = resolve(source, "defender.function") if isinstance(source, str) else source
    if not callable(function):
        raise UserError(f"defender.function: {source} is not a function")
    own = getattr(function, "__qualname__", type(function).__qualname__)
    name = source if isinstance(source, str) else own
    return FunctionDefender(function, name, THRESHOLD if threshold is None else threshold, timeout)


def _calibrated(defender: Defender, false_rate: float | None) -> Defender:
    if false_rate is not None and not (isinstance(defender, LocalDefender) and defender.reading):
        raise UserError(f"false_reject: {defender.about} was never calibrated; give a threshold")
    return defender
