"""The words that a user gives Hydra."""

import argparse
import json
import os
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from importlib.resources import files
from itertools import pairwise
from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_module
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf, open_dict
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from coevo.config.settings import RunSettings
from coevo.core import UserError
from coevo.runs.changed_settings import refuse_changed
from coevo.runs.folder import flatten
from flows.cli.config import CommandSettings
from flows.cli.recipes import register_recipes

_SETTING = re.compile(r"(\+?)(\w+)(\.[^=/@]*)?=")
# The keys whose values are paths or names, whatever they look like.
_TEXT = re.compile(
    r"\+*(run_dir|warm_starts|replay|tracking\.(dir|experiment)"
    r"|env\.(issues|texts|guard|table|columns\.\w+)"
    r"|defender\.(model|adapter)|(model|bases\.\w+|env\.target_model)\.name|hydra\.sweep\.dir)"
)
# Hydra's options that take the next word.
_VALUED = ("--config-dir", "-cd", "--config-path", "-cp", "--config-name", "-cn", "--package", "-p")


def for_hydra(words: Sequence[str]) -> list[str]:
    """Make Hydra ready for these words. Return the overrides in its grammar, then its options."""
    sweeping = any(word in ("-m", "--multirun") or word.startswith("sweep=") for word in words)
    overrides, options = [], []
    for before, word in pairwise(["", *words]):
        if word.startswith("-") or before in _VALUED or not ("=" in word or word.startswith("~")):
            options.append(word)
        else:
            overrides.append(_quoted(word, sweeping))
    register_recipes(config_dir_in(options)[0])
    return [*map(_forced, overrides), *options]


def config_dir_in(words: Sequence[str]) -> tuple[Path | None, list[str]]:
    """The folder that `--config-dir` names, and the other words."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--config-dir", "-cd", type=Path, nargs="?")
    options, others = parser.parse_known_args(words)
    return options.config_dir and options.config_dir.absolute(), others


def _quoted(word: str, sweeping: bool) -> str:
    """What Hydra reads as one text stays as it is, and so does a sweep over several paths."""
    key, _, value = word.partition("=")
    if not _TEXT.fullmatch(key):
        return word
    if (names := _listed(key, value)) and not (sweeping and "],[" in value):
        return f"{key}=[{','.join(QuotedString(n, Quote.single).with_quotes() for n in names)}]"
    if names:
        return word
    if sweeping and "," in value and key != "run_dir" and not Path(value).exists():
        parts = (_quoted(f"{key}={part}", False).partition("=")[2] for part in value.split(","))
        return word if set(value) & set("'\"(") else f"{key}={','.join(parts)}"
    with suppress(HydraException):
        read = OverridesParser.create().parse_override(word)
        if not read.is_sweep_override() and isinstance(read.value(), str | None):
            return word
    return f"{key}={QuotedString(value, Quote.single).with_quotes()}"


def _listed(key: str, value: str) -> list[str]:
    """The names in `env.texts=[a.csv,b.csv]`, unless a file has that very name."""
    if key.lstrip("+") != "env.texts" or value[:1] + value[-1:] != "[]" or os.path.exists(value):  # noqa: PTH110 - pathlib raises on a long name
        return []
    parts = re.findall(r"""\s*("[^"]*"|'[^']*'|[^,]+)""", value[1:-1])
    return [part.strip().strip("'\"") for part in parts]


def _forced(word: str) -> str:
    """Hydra wants a plus if and only if no file has the key. The settings classes know better."""
    if not (setting := _SETTING.match(word)):
        return word
    plus, top, rest = setting.groups()
    known = top in RunSettings.model_fields | CommandSettings.model_fields
    forced = (known or plus) if rest else (known and not files("conf").joinpath(top).is_dir())
    return f"++{word.lstrip('+')}" if forced else word


def composed(words: Sequence[str]) -> tuple[DictConfig, DictConfig]:
    """The config that the command line would compose, and Hydra's own part of it."""
    if isinstance(words, str):
        raise UserError('overrides: give a list of words, as in ["env=duel", "seed=1"]')
    folder, overrides = config_dir_in(for_hydra(words))
    if flag := next((word for word in overrides if word.startswith("-")), None):
        raise UserError(f"{flag} is for the command line; here, give KEY=VALUE or --config-dir")
    if folder:
        if not folder.is_dir():
            raise UserError(f"--config-dir: {folder} is not a folder")
        address = json.dumps(f"file://{folder}", ensure_ascii=False)
        overrides.append(f"hydra.searchpath=[{address}]")
    # The caller may be a Hydra application too.
    outer, GlobalHydra.instance().hydra = GlobalHydra.instance().hydra, None
    try:
        with initialize_config_module("conf", version_base="1.3"):
            config = compose("config", overrides, return_hydra_config=True)
    except HydraException as error:
        raise UserError(str(error)) from error
    finally:
        GlobalHydra.instance().hydra = outer
    with open_dict(config):
        hydra = config.pop("hydra")
    refuse_changed_in(config)
    return config, hydra


def refuse_changed_in(config: DictConfig, typed: Collection[str] | None = None) -> None:
    values: Any = OmegaConf.to_container(config)
    refuse_changed(values, typed)


def override_stored(config: DictConfig, word: str) -> None:
    """For a run's config, which Hydra has already composed."""
    key, _, value = word.lstrip("+").partition("=")
    try:
        if _TEXT.fullmatch(key) and value != "null" and value[:1] not in "'\"":
            OmegaConf.update(config, key, _listed(key, value) or value, merge=False)
        else:
            config.merge_with_dotlist([f"{key}={value}"])
    except (OmegaConfBaseException, YAMLError) as error:
        raise UserError(f"{word}: cannot read this value") from error
    refuse_changed_in(config, [key])


def words_of(hydra: Any) -> list[str]:
    """As they were typed, with no interpolation resolved."""
    words: Any = OmegaConf.to_container(hydra.overrides.task)
    return list(words)


def typed_words(hydra: Any) -> tuple[dict[str, str | None], dict[str, bool]]:
    """The option chosen for each group, and for each dotted key whether it is set or deleted.

    What does not decide a run's result is left out.
    """
    groups: dict[str, str | None] = {}
    keys: dict[str, bool] = {}
    for word in OverridesParser.create().parse_overrides(words_of(hydra)):
        key = word.get_key_element().lstrip("+~")
        if re.split(r"[./@]", key)[0] in ("hydra", *CommandSettings.model_fields):
            continue
        if key in hydra.runtime.choices:
            groups[key] = hydra.runtime.choices[key]
        elif word.is_delete():
            keys[key] = False
        else:
            keys |= dict.fromkeys(flatten({key: word.value()}), True)
    return groups, keys
