"""The one way from a name or an object to a defender."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import ValidationError

from coevo.config.settings import trusted_settings
from coevo.core import UserError
from coevo.core.errors import first_problem
from coevo.core.naming import resolve
from coevo.core.seeds import digest
from coevo.core.time_limit import SECONDS
from coevo.defenders.defender import THRESHOLD, Defender
from coevo.defenders.function import FunctionDefender, ScoreFunction
from coevo.defenders.local import LocalDefender, Weights
from coevo.defenders.reading import exported_reading, reading_of, triage_reading
from coevo.defenders.served import ServedDefender
from coevo.defenders.threshold import check_rate
from coevo.metrics.rows import TRAINED
from coevo.models.settings import FIXED_DAY, DefenderSettings, EngineName, ModelSettings
from coevo.play.endpoint import Endpoint
from coevo.runs.folder import CONFIG, MANIFEST
from coevo.runs.run import Run, open_run

DefenderSource = Defender | Run | Endpoint | ScoreFunction | str | Path

_IMPORT_PATH = re.compile(r"[^\W\d]\w*([.:][^\W\d]\w*)+")


class Name(NamedTuple):
    """Of a model (an export and an adapter included), or of a function."""

    of: Literal["model", "function"]
    name: str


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
    found, flags = identify(source), [flags] if isinstance(flags, str) else flags
    if isinstance(found, Defender | Endpoint):
        if threshold is not None or false_reject is not None or flags:
            raise UserError("threshold, false_reject and flags are for a name, a run or a function")
        return found if isinstance(found, Defender) else ServedDefender(found)
    if flags and not (isinstance(found, Name) and found.of == "model"):
        raise UserError("flags are the labels of a classifier that is given by its name or folder")
    if isinstance(found, Run):
        return _calibrated(from_run(found, threshold, false_reject), false_reject)
    if not isinstance(found, Name) or found.of == "function":
        function = found.name if isinstance(found, Name) else found
        return _calibrated(from_function(function, threshold, timeout), false_reject)
    try:
        given = DefenderSettings(model=found.name, threshold=threshold, flags=tuple(flags))
    except ValidationError as error:
        raise UserError(first_problem(error)) from error
    return _calibrated(from_model(given, false_rate=false_reject), false_reject)


def identify(source: DefenderSource) -> Defender | Run | Endpoint | ScoreFunction | Name:
    """What kind of source it is. Nothing is imported, fetched or loaded."""
    if isinstance(source, Run | Endpoint) or callable(source):
        return source
    if not isinstance(source, str | Path):
        raise UserError(f"A {type(source).__name__} is no defender; see help(load_defender).")
    path = Path(source).expanduser()
    # A model's folder may have one of these, and a damaged run may lack one.
    if sum((path / part).exists() for part in (MANIFEST, CONFIG, "rounds")) > 1:
        return open_run(path)
    if source and path.is_dir():
        return Name("model", str(source))
    if "://" in str(source):
        raise UserError("For a served model, give Endpoint(url=..., model=...).")
    if isinstance(source, Path) or not source or path.exists():
        raise UserError(f"{str(source)!r} is no folder of a run, an export or a model")
    return Name("function" if _IMPORT_PATH.fullmatch(source) else "model", source)


def run_of(source: object) -> Run | None:
    """The run that it is, or that trained it."""
    if isinstance(source, Defender):
        return source.run
    return source if isinstance(source, Run) else None


def from_run(
    run: Run, threshold: float | None = None, false_rate: float | None = None
) -> LocalDefender:
    """The defender of the round that the run ships."""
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
    """The weights of any role that the run trained."""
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
    source: ScoreFunction | str, threshold: float | None, timeout: float
) -> FunctionDefender:
    function = resolve(source, "defender.function") if isinstance(source, str) else source
    if not callable(function):
        raise UserError(f"defender.function: {source} is not a function")
    name = source if isinstance(source, str) else _name_of(function)
    return FunctionDefender(function, name, THRESHOLD if threshold is None else threshold, timeout)


def _name_of(function: object) -> str:
    """`module.name` if it can be imported by that, and else its bare name."""
    named = function if hasattr(function, "__qualname__") else type(function)
    module, name = getattr(named, "__module__", None), str(getattr(named, "__qualname__", ""))
    if module in (None, "__main__") or "<" in name or named is not function:
        return name.rpartition("<locals>.")[2]
    return f"{module}.{name}"


def _calibrated(defender: Defender, false_rate: float | None) -> Defender:
    if false_rate is not None and not (isinstance(defender, LocalDefender) and defender.reading):
        raise UserError(f"false_reject: {defender.about} was never calibrated; give a threshold")
    return defender
