"""Settings that are Python values, as `coevo.audit` and `coevo.harden` take them.

Hydra is told only which keys are set. Their values go into the config afterwards, so they never
meet its grammar or its interpolation.
"""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files
from typing import Any

from hydra.core.override_parser.types import Quote, QuotedString
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from pydantic import BaseModel

from coevo.core import UserError
from flows.cli.overrides import composed

_KEY = re.compile(r"[A-Za-z_][\w-]*(\.[\w-]+)*", re.ASCII)
_PLAIN = re.compile(r"[\w/.-]+", re.ASCII)


def dotted(keywords: Mapping[str, object]) -> dict[str, Any]:
    """With each dict spread over dotted keys, and each value of a type that YAML has."""

    def spread(key: str, value: Any) -> Iterator[tuple[str, Any]]:
        if not _KEY.fullmatch(key):
            raise UserError(f"{key}: there is no such setting; give unusual keys in a dict")
        if isinstance(value, dict) and value and all(_KEY.fullmatch(n) for n in value):
            for name, inner in value.items():
                yield from spread(f"{key}.{name}", inner)
        else:
            yield key, value

    return dict(pair for key, value in keywords.items() for pair in spread(key, _plain(key, value)))


def composed_with(words: Sequence[str], values: Mapping[str, Any]) -> tuple[DictConfig, DictConfig]:
    """Like `composed`, with `values` by dotted key on top of the command's `words`."""
    groups = {key: value for key, value in values.items() if _is_group(key)}
    for key, option in groups.items():
        if not (isinstance(option, str) and _PLAIN.fullmatch(option)):
            raise UserError(f"{key}: name one of its options; for a single setting, use {key}.KEY")
    keys = {key: value for key, value in values.items() if key not in groups}
    chosen = (f"{key}={option}" for key, option in groups.items())
    config, hydra = composed([*words, *chosen, *(f"++{key}=null" for key in keys)])
    set_values(config, keys)
    return config, hydra


def set_values(config: DictConfig, values: Mapping[str, Any]) -> None:
    for key, value in values.items():
        try:
            OmegaConf.update(config, key, literal(value), merge=False, force_add=True)
        except OmegaConfBaseException as error:
            raise UserError(f"{key}: {str(error).splitlines()[0]}") from error


def literal(value: Any) -> Any:
    """Escaped, so that OmegaConf resolves it to itself."""
    if isinstance(value, dict):
        return {key: literal(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(literal, value))
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value


def as_words(values: Mapping[str, Any]) -> list[str]:
    """The same settings for a command line."""
    return [f"{key}={_as_word(value)}" for key, value in values.items()]


def _as_word(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{_as_word(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, list):
        return f"[{','.join(map(_as_word, value))}]"
    if not isinstance(value, str):
        return json.dumps(value)
    if _PLAIN.fullmatch(value):
        return value
    return QuotedString(literal(value), Quote.double).with_quotes()


def _is_group(key: str) -> bool:
    return "." not in key and files("conf").joinpath(key).is_dir()


def _plain(key: str, value: Any) -> Any:
    if isinstance(value, BaseModel):
        value = value.model_dump(exclude_unset=True)
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return {str(name): _plain(key, inner) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(key, inner) for inner in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if not isinstance(value, str | int | float | None):
        raise UserError(f"{key}: a setting cannot be a {type(value).__name__}; give its name")
    return value
