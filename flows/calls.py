"""`coevo.audit` and `coevo.harden`: from a caller's objects to the settings of the commands."""

import os
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from coevo.agents import Case, Suite
from coevo.agents.in_memory import is_in_memory, suite_name
from coevo.auditing.report import AuditReport
from coevo.config.settings import trusted_settings
from coevo.core import UserError, explain_full_disk
from coevo.data.objects import as_json_lines
from coevo.defenders.load import DefenderSource, Name, identify, run_of
from coevo.defenders.local import LocalDefender
from coevo.export.folders import MERGED, export
from coevo.play.endpoint import Endpoint
from coevo.runs.folder import INPUTS, check_folder, has_begun, read_config
from coevo.runs.run import Run
from coevo.runs.trust import check_trust
from flows import audit
from flows.cli.auditing import AuditSettings, is_game_key, request_of
from flows.cli.cases import case_request
from flows.cli.config import checked, import_from
from flows.cli.keywords import as_words, composed_with, dotted, set_values
from flows.cli.logfile import plain_console
from flows.cli.plan import Plan, read_plan
from flows.cli.terminal import Terminal

_TEXTS, _SUITE, _DEFENDER = "env.texts", "env.suite", "defender."


@explain_full_disk()
def audit_objects(
    source: Any, texts: object, suite: object, keywords: Mapping[str, Any]
) -> AuditReport:
    values, config_dir = _values(texts, suite, keywords)
    keys = {k.removeprefix(_DEFENDER): values.pop(k) for k in [*values] if k.startswith(_DEFENDER)}
    own = checked(AuditSettings, {k: values.pop(k) for k in [*values] if not is_game_key(k)})
    terminal = Terminal(plain_console(sys.stdout))
    if isinstance(source, Case | list | tuple | Iterator):
        return audit.run(case_request(own, source, keys, values=values), terminal)
    found: Any = identify(source)
    if run := run_of(found):
        if values.get("env") == run.config["env"]["name"]:
            del values["env"]
    else:
        values = {"env": _default_game(suite), **values}
    if isinstance(found, Name):
        found, keys = None, _joined({found.of: found.name}, keys)
    elif isinstance(found, Endpoint):
        found, keys = None, _joined(found.model_dump(exclude_unset=True), keys)
    if isinstance(suite, Suite):
        values[_SUITE] = suite_name(suite)
    content = as_json_lines(texts) if _is_table(texts) else None
    with TemporaryDirectory() as scratch:
        if content is not None:
            values[_TEXTS] = _saved_texts(content, Path(scratch))
        request = request_of(own, found, keys, config_dir, values=values)
    # The names that were made up for objects mean nothing outside this call.
    assert request.hardening
    words, data = request.hardening.words, request.data
    if content is not None:
        words = [word for word in words if values[_TEXTS] not in word]
        data = data.replace(values[_TEXTS], "memory")
    if is_in_memory(values.get(_SUITE)):
        words = [word.replace(values[_SUITE], "MODULE.NAME") for word in words]
    hardening = replace(request.hardening, words=words, texts=content)
    return audit.run(replace(request, hardening=hardening, data=data), terminal)


@explain_full_disk()
def harden_objects(
    source: DefenderSource | None, texts: object, suite: object, keywords: Mapping[str, Any]
) -> Run | None:
    values, config_dir = _values(texts, suite, keywords)
    folder = Path(str(values["run_dir"])).expanduser() if values.get("run_dir") else None
    stored = read_config(folder) if folder and has_begun(folder) else {}
    if "sweep" in values:
        raise UserError("sweep: a sweep is for the command line; here, start each of its runs")
    found = _trainable(source)
    if folder and isinstance(found, Run) and found.path.resolve() == folder.resolve():
        found = None
    inherited: dict[str, Any] = {}
    if isinstance(found, Run) and texts is None and suite is None:
        values, inherited = _in_its_game(found, values)
    elif isinstance(found, dict):
        values = _joined(found, values)
    if not stored:
        values = {"env": _default_game(suite), **values}
    if isinstance(suite, Suite):
        values[_SUITE] = suite_name(suite, stored.get("env", {}).get("suite", ""))
    content = as_json_lines(texts) if _is_table(texts) else None
    words = ["--config-dir", config_dir] if config_dir else []

    def plan(more: Mapping[str, Any]) -> Plan:
        config, hydra = composed_with(words, typed := values | dict(more))
        set_values(config, inherited)
        return replace(read_plan(config, hydra), words=as_words(typed))

    def save_inputs(inputs: Path) -> dict[str, str]:
        saved = {_TEXTS: _saved_texts(content, inputs)} if content else {}
        saved |= _exported(found, inputs) if isinstance(found, Run) else {}
        _joined(saved, values)
        return saved

    if not (content or isinstance(found, Run)):
        return _start(plan({}))
    if folder and stored:
        return _start(plan(_same_inputs(folder, save_inputs)))
    # Inputs go into a run's folder only once its settings have been checked.
    with TemporaryDirectory() as scratch:
        trial = plan(save_inputs(Path(scratch)))
        if trial.command.dry_run:
            return _start(trial)
        check_folder(trial.run_dir, trial.config)
        inputs = trial.run_dir.absolute() / INPUTS
        try:
            shutil.copytree(scratch, inputs, dirs_exist_ok=True)
        except OSError as error:
            raise UserError(f"run_dir: cannot write to {inputs}; name another folder") from error
    return _start(plan(save_inputs(inputs) | {"run_dir": str(trial.run_dir)}))


def _same_inputs(folder: Path, save: Callable[[Path], dict[str, str]]) -> dict[str, str]:
    """For a resume. Inputs are named for their content, so other ones would be new files."""
    inputs = folder.absolute() / INPUTS
    with TemporaryDirectory() as scratch:
        save(Path(scratch))
        if not all((inputs / path.name).exists() for path in Path(scratch).iterdir()):
            raise UserError(
                f"run_dir: {folder} began with other texts or another defender. Leave them out to "
                "resume it, or name a new folder."
            )
    return save(inputs)


def _values(
    texts: object, suite: object, keywords: Mapping[str, Any]
) -> tuple[dict[str, Any], str | None]:
    """The settings by dotted key, with `texts` or `suite` if it is a name; and the config_dir."""
    if texts is not None and suite is not None:
        raise UserError("Give either texts, for a guard, or a suite, for an agent.")
    if not isinstance(suite, Suite | str | None):
        raise UserError(f"suite: give a Suite or its module.name, not a {type(suite).__name__}")
    values = dotted(keywords)
    folder = values.pop("config_dir", None)
    import_from([folder] if folder else [])
    # An object's key stays None until the object has a name.
    data = {key: own for key, own in {_TEXTS: texts, _SUITE: suite}.items() if own is not None}
    named = dotted({key: own if _is_name(own) else None for key, own in data.items()})
    if (threshold := values.pop("threshold", None)) is not None:
        named["defender.threshold"] = threshold
    return _joined(named, values), folder


def _joined(arguments: Mapping[str, Any], keywords: Mapping[str, Any]) -> dict[str, Any]:
    for key in arguments:
        if keywords.get(key) is not None:
            raise UserError(f"{key} is given twice: by an argument, and as a setting")
    return {**arguments, **keywords, **arguments}


def _default_game(suite: object) -> str:
    return "guard" if suite is None else "agent"


def _is_name(value: object) -> bool:
    """A list of strings names files only if they exist, since it could also be a list of texts."""
    if isinstance(value, list | tuple) and value:
        return all(
            isinstance(one, os.PathLike) or (isinstance(one, str) and os.path.exists(one))  # noqa: PTH110 - pathlib raises on a long text
            for one in value
        )
    return isinstance(value, str | os.PathLike)


def _is_table(texts: object) -> bool:
    return texts is not None and not _is_name(texts)


def _trainable(source: DefenderSource | None) -> Run | dict[str, Any] | None:
    """A run, or the keys that name a model."""
    if source is None:
        return None
    found = identify(source)
    if run := run_of(found):
        return run
    if isinstance(found, LocalDefender):
        return dotted({"defender": found.given.model_dump(exclude_defaults=True)})
    if isinstance(found, Name) and found.of == "model":
        return {"defender.model": found.name}
    raise UserError(
        "A function or an endpoint cannot be trained, since coevo does not have its weights. Give "
        "a model's name or folder, or None to train a new defender; audit() takes either."
    )


def _in_its_game(run: Run, values: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The caller's settings in the run's game, and the game's settings that they leave alone."""
    check_trust(run.path, ["models", "code"])
    env = trusted_settings(run).env
    game = run.manifest.choices.get("env") or env.name
    if values.get("env", game) != game:
        return values, {}
    given = {".".join(key.split(".")[:2]) for key in values}
    own = {f"env.{name}": value for name, value in env.game_settings.items()}
    return {"env": game, **values}, {key: value for key, value in own.items() if key not in given}


def _saved_texts(content: bytes, folder: Path) -> str:
    path = folder / f"texts-{sha256(content).hexdigest()[:12]}.jsonl"
    if not (path.is_file() and path.read_bytes() == content):
        folder.mkdir(mode=0o700, exist_ok=True)
        path.write_bytes(content)
    return str(path)


def _exported(run: Run, folder: Path) -> dict[str, str]:
    """An export has a guard's windows and threshold, which its adapter alone does not."""
    settings = trusted_settings(run)
    role = settings.env.defender
    output = folder / f"run-{run.manifest.id[:12]}-{run.adapter(role).parents[1].name}"
    if not (output / role).is_dir():
        from coevo.models.loading import quietly

        with quietly():
            # A tiny base is random, so an adapter cannot name it.
            export(run, output, [role], merge=settings.base_of(role)[0].tiny, onnx=False)
    merged = output / role / MERGED
    return {"defender.model": str(merged if merged.is_dir() else output / role)}


def _start(plan: Plan) -> Run | None:
    suite = plan.settings.env.game_settings.get("suite")
    if plan.command.launch.name != "single" and is_in_memory(suite):
        raise UserError(
            "suite: worker processes import it by name, and no module exports this one. Define it "
            "at the top level of a module, or leave launch=single."
        )
    # An audit needs no tracker, and so does not import one.
    from flows.graph.start import start

    return start(plan)
