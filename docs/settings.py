"""Write docs/settings.md from the settings classes: `make docs`."""

import json
from collections.abc import Collection, Iterator, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from coevo.agents.dojo import DojoSettings
from coevo.agents.game import AgentSettings
from coevo.attacks.learned import LearnerSettings
from coevo.attacks.searched import SearchSettings
from coevo.config.settings import EnvSettings, RunSettings
from coevo.data.columns import Layout
from coevo.judges import Judge
from coevo.phases.miner import MiningSettings
from coevo.pipeline import Phase, TrainSettings
from coevo.play.endpoint import Endpoint
from flows.cli.config import CommandSettings, checked, resolved
from flows.cli.overrides import composed

PAGE = Path(__file__).with_suffix(".md")
HEAD = """# Every setting

`make docs` writes this page from the settings classes. [Configuration](configuration.md) has the
dozen that most runs need.

A default is that of `scale=laptop`, with `env=opsguard` unless the section names another game.
Other games' [recipes](configuration.md#defaults-recipes-and-scales) change some of them. Set any
key with `KEY=VALUE`. A run's `config.yaml` has the values that it used.
"""
_MINING = """
Three places mine failures, each with these keys: the `mining` phase (`phases.mining.KEY`, whose
defaults are shown), GRPO (`phases.grpo.mining.KEY`) and replay (`phases.replay.mining.KEY`).
"""
_GAMES = ("opsguard", "guard", "duel", "sentinelops", "siege", "drugtarget", "remote")
_BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
_TYPES = {"string": "text", "array": "list", "object": "mapping", "boolean": "`true`, `false`"}
# These only say which option of a group is in force.
_LABELS = {"target", "kind", "algo.name", "launch.name", "judge.name", "env.name"}


def page() -> str:
    return "\n".join([HEAD, *_run(), *_games()])


def _run() -> Iterator[str]:
    config = _values()
    command = {key: config.pop(key) for key in CommandSettings.model_fields}
    run = checked(RunSettings, config)
    stored = run.model_dump(mode="json")
    stored |= checked(CommandSettings, command).model_dump(mode="json")
    phases = stored["phases"]

    def phase(title: str, entry: str, prefix: str = "") -> str:
        shared = {*Phase.model_fields, *TrainSettings.model_fields}
        kind = type(run.phases[entry])
        return _table(title, prefix or f"phases.{entry}.", kind, phases[entry], shared)

    yield _table("The run", "", RunSettings, stored, {"env", "judge", "phases"})
    yield _table("The command", "", CommandSettings, stored)
    yield _table("Every phase", "phases.NAME.", Phase, {})
    yield _table("Every phase that trains", "phases.NAME.", TrainSettings, {"optimizer": "muon"})
    yield phase("`warm_defender` and `warm_adversary`", "warm_defender", "phases.NAME.")
    for entry in ("grpo", "canary", "dpo", "replay"):
        yield phase(f"`{entry}`", entry)
    yield _table("Mining", "", MiningSettings, phases["mining"], text=_MINING + _other(phases))
    for entry in ("validation", "evaluation"):
        yield phase(f"`{entry}`", entry)
    search = phases["evaluation"]["search"]
    yield _table("The attack search", "phases.evaluation.search.", SearchSettings, search)
    learner = phases["evaluation"]["learner"]
    yield _table("The learner", "phases.evaluation.learner.", LearnerSettings, learner)
    yield _table("Every judge", "judge.", Judge, stored["judge"])
    yield _table("`judge=classifier`", "judge.", type(run.judge), {}, Judge.model_fields)
    yield _table("An endpoint: `judge=llm`, or `players.ROLE`", "", Endpoint, {})
    yield _table("Every game", "env.", EnvSettings, stored["env"])


def _other(phases: Mapping[str, Any]) -> str:
    """Where the other two places' defaults differ from the mining phase's."""
    lines = []
    for entry in ("grpo", "replay"):
        own = phases[entry]["mining"].items()
        differing = (f"`{key}={value}`" for key, value in own if value != phases["mining"][key])
        lines.append(f"In `{entry}`, the defaults that differ are {', '.join(differing)}.\n")
    return "".join(lines)


def _games() -> Iterator[str]:
    yield _table("Your own data: `env.texts` or `env.issues`", "env.", Layout, {})
    yield _table("`env=agent`", "env.", AgentSettings, {})
    title = "`env=agentdojo`, beside the agent's keys"
    yield _table(title, "env.", DojoSettings, {}, AgentSettings.model_fields)
    for game in _GAMES:
        classes = vars(import_module(f"coevo.games.{game}.settings")).items()
        kind = next(kind for name, kind in classes if name.lower() == f"{game}settings")
        env = _values(f"env={game}", *["env.url=''"] * (game == "remote"))["env"]
        yield _table(f"`env={game}`", "env.", kind, env, Layout.model_fields)


def _values(*words: str) -> dict[str, Any]:
    config = composed(words)[0]
    return resolved(config, config)


def _table(
    title: str,
    prefix: str,
    kind: type[BaseModel],
    values: Any,
    without: Collection[str] = (),
    text: str = "",
) -> str:
    head = [f"## {title}\n{text}", "| key | takes | default | meaning |", "|---|---|---|---|"]
    return "\n".join([*head, *_rows(prefix, kind, values, without), ""])


def _rows(
    prefix: str, kind: type[BaseModel], values: Any, without: Collection[str] = ()
) -> Iterator[str]:
    schemas = kind.model_json_schema()["properties"]
    for name, field in kind.model_fields.items():
        if name in without or {name, prefix + name} & _LABELS or _is_internal(field):
            continue
        if isinstance(inner := field.annotation, type) and issubclass(inner, BaseModel):
            yield from _rows(f"{prefix}{name}.", inner, values[name])
            continue
        assert field.description, f"{kind.__name__}.{name} needs a docstring"
        own = "" if field.is_required() else field.get_default(call_default_factory=True)
        default = json.dumps(values.get(name, own), ensure_ascii=False).strip('"')
        shown = f"`{default}`".replace("|", "\\|") if 0 < len(default) <= 48 else ""
        meaning = " ".join(field.description.split())
        yield f"| `{prefix}{name}` | {_takes(schemas[name])} | {shown} | {meaning} |"


def _is_internal(field: FieldInfo) -> bool:
    """Only coevo sets it, for a stored run."""
    return bool(field.exclude or field.exclude_if or not field.repr)


def _takes(schema: Mapping[str, Any]) -> str:
    if "anyOf" in schema:
        return ", or ".join(_takes(one) for one in schema["anyOf"] if one.get("type") != "null")
    if "enum" in schema or "const" in schema:
        return ", ".join(f"`{word}`" for word in schema.get("enum", [schema.get("const")]))
    bounds = [f"{sign} {schema[key]:g}" for key, sign in _BOUNDS.items() if key in schema]
    kind = schema.get("type", "object")
    return f"{_TYPES.get(kind, kind)} {', '.join(bounds)}".strip()


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
