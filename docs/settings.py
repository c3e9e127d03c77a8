"""Write docs/settings.md from the settings classes: `make docs`."""

import json
from collections.abc import Iterator, Mapping
from importlib import import_module
from pathlib import Path
from types import UnionType
from typing import Any, get_args

from omegaconf import OmegaConf
from pydantic import BaseModel

from coevo.config.settings import EnvSettings, RunSettings
from coevo.judges import Judge
from coevo.pipeline import Phase, TrainSettings
from coevo.play.endpoint import Endpoint
from flows.cli.config import CommandSettings, checked, resolved
from flows.cli.overrides import composed

PAGE = Path(__file__).with_suffix(".md")
CONF = PAGE.parents[1] / "conf"
HEAD = """# Every setting

`make docs` writes this page from the settings classes. [Configuration](configuration.md) has the
dozen that most runs need.

A default is that of `scale=laptop`, with `env=opsguard` unless the section names another game.
`--cfg job` after any command prints what its files set. Write `+KEY=VALUE` for any other key.
"""
_BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
_TYPES = {"string": "text", "array": "list", "object": "mapping", "boolean": "`true`, `false`"}
# These say what a group's option is, and are not for turning.
_NAMES = {"target", "kind"}
_ELSEWHERE = {"agent": "coevo.agents.game", "agentdojo": "coevo.agents.dojo"}


def page() -> str:
    return "\n".join([HEAD, *_sections()])


def _sections() -> Iterator[str]:
    config = _values()
    command = {key: config.pop(key) for key in CommandSettings.model_fields}
    run = checked(RunSettings, config)
    stored = run.model_dump(mode="json")
    stored |= checked(CommandSettings, command).model_dump(mode="json")
    yield _table("The run", "", RunSettings, stored, {"env", "judge", "phases"})
    yield _table("The command", "", CommandSettings, stored)
    shared = {*Phase.model_fields, *TrainSettings.model_fields}
    yield _table("Every phase", "phases.NAME.", Phase, {})
    yield _table("Every phase that trains", "phases.NAME.", TrainSettings, {})
    for name, phase in run.phases.items():
        yield _table(f"`{name}`", f"phases.{name}.", type(phase), stored["phases"][name], shared)
    yield _table("Every judge", "judge.", Judge, stored["judge"], {"name"})
    yield _table("`judge=classifier`", "judge.", type(run.judge), {}, set(Judge.model_fields))
    yield _table("An endpoint: `judge=llm`, or `players.ROLE`", "", Endpoint, {})
    yield _table("Every game", "env.", EnvSettings, stored["env"], {"name"})
    for game in sorted(path.stem for path in (CONF / "env").glob("*.yaml")):
        package = _ELSEWHERE.get(game, f"coevo.games.{game}.settings")
        named = (f"{game}settings", f"{game.removeprefix('agent')}settings")
        kind = next(
            kind for name, kind in vars(import_module(package)).items() if name.lower() in named
        )
        env: Any = OmegaConf.to_container(composed([f"env={game}"])[0].env)
        yield _table(f"`env={game}`", "env.", kind, env)


def _values() -> dict[str, Any]:
    config = composed([])[0]
    return resolved(config, config)


def _table(
    title: str, prefix: str, kind: type[BaseModel], values: Any, without: Any = frozenset()
) -> str:
    head = [f"## {title}\n", "| key | takes | default | meaning |", "|---|---|---|---|"]
    return "\n".join([*head, *_rows(prefix, kind, values, _NAMES | without), ""])


def _rows(prefix: str, kind: type[BaseModel], values: Any, without: set[str]) -> Iterator[str]:
    schemas = kind.model_json_schema()["properties"]
    for name, field in kind.model_fields.items():
        inner = field.annotation
        if isinstance(inner, UnionType) and values.get(name):
            inner = get_args(inner)[0]
        if name in without or field.exclude:
            continue
        if isinstance(inner, type) and issubclass(inner, BaseModel):
            if field.description:
                yield f"| `{prefix}{name}` | | | {field.description} |"
            yield from _rows(f"{prefix}{name}.", inner, values[name], set())
            continue
        own = "???" if field.is_required() else field.get_default(call_default_factory=True)
        default = json.dumps(values.get(name, own), ensure_ascii=False).strip('"')
        shown = "" if default == "???" or len(default) > 48 else f"`{default}`".replace("|", "\\|")
        cells = (f"`{prefix}{name}`", _takes(schemas[name]), shown, field.description or "")
        yield f"| {' | '.join(cells)} |"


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
