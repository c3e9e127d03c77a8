"""The parser of every command but `coevolve`, and help that comes from the settings classes.

A setting is `KEY=VALUE` or `--key VALUE`, and its value is taken as it is typed.
"""

import argparse
import inspect
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from coevo.core import UserError
from flows.cli.config import Checked, checked, import_from

Fields = Mapping[str, FieldInfo]

_WIDTH, _KEY_WIDTH = 100, 26


@dataclass(frozen=True)
class Command(Generic[Checked]):
    """`overrides` are the words that the command passes on to a run's config."""

    settings: Checked
    overrides: list[str]
    config_dir: str | None

    @property
    def hydra_words(self) -> list[str]:
        return [*(["--config-dir", self.config_dir] if self.config_dir else []), *self.overrides]


def read_command(
    kind: type[Checked],
    passes_on: Callable[[str], bool] = lambda key: False,
    also: Fields | None = None,
    as_options: bool = False,
) -> Command[Checked]:
    """A key that `kind` lacks is an error, unless the command `passes_on` that key.

    The help has the docstrings of `kind`, of its fields and of the fields in `also`. With
    `as_options` it shows them as `--key`.
    """
    shown = fields_of(kind) | dict(also or {})
    parser = argparse.ArgumentParser(
        usage=_usage(kind, as_options),
        description=help_text(kind, {_option(k) if as_options else k: f for k, f in shown.items()}),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
    )
    parser.add_argument("words", nargs="*", default=[], help=argparse.SUPPRESS)
    parser.add_argument(
        "--config-dir", "-cd", metavar="DIR", help="the folder of your own game, phase or function"
    )
    for name, field in kind.model_fields.items():
        action = "store_true" if field.annotation is bool else "store"
        parser.add_argument(_option(name), action=action, help=argparse.SUPPRESS)
    values = vars(parser.parse_intermixed_args())
    words, folder, overrides = values.pop("words"), values.pop("config_dir", None), []
    import_from([folder] if folder else [])
    for word in words:
        key, equals, value = word.lstrip("+").partition("=")
        group, dot, name = key.partition(".")
        if group not in kind.model_fields and passes_on(key):
            overrides.append(word)
        elif not (equals and value):
            raise UserError(f"{key}: write KEY=VALUE; --help lists the keys")
        elif dot and isinstance(values.setdefault(group, {}), dict):
            values[group][name] = value
        else:
            values[key] = value
    return Command(checked(kind, values), overrides, folder)


def fields_of(
    kind: type[BaseModel], prefix: str = "", only: Sequence[str] = ()
) -> dict[str, FieldInfo]:
    """By dotted key, with those of nested settings. A class's own come before its parents'."""
    declared = (name for own in kind.__mro__ for name in inspect.get_annotations(own))
    fields: dict[str, FieldInfo] = {}
    for name in only or filter(kind.model_fields.__contains__, declared):
        field = kind.model_fields[name]
        if inspect.isclass(inner := field.annotation) and issubclass(inner, BaseModel):
            fields |= fields_of(inner, f"{prefix}{name}.")
        elif field.repr and not (field.exclude or field.exclude_if):
            fields[f"{prefix}{name}"] = field
    return dict(sorted(fields.items(), key=lambda pair: not pair[1].is_required()))


def help_text(documented: object, fields: Fields) -> str:
    """Its docstring, and then each setting with its description and its default."""
    lines = [inspect.getdoc(documented) or "", "", "settings:"]
    for key, field in fields.items():
        text = " ".join((field.description or "").split())
        if isinstance(default := field.default, int | float | str | Path) and default != "":
            text += f" Default: {str(default).lower() if isinstance(default, bool) else default}."
        head, *rest = textwrap.wrap(text.strip(), _WIDTH - _KEY_WIDTH) or [""]
        if len(key) + 4 > _KEY_WIDTH:
            head, rest = "", [head, *rest]
        lines += [f"  {key:<{_KEY_WIDTH - 2}}{head}".rstrip()]
        lines += [" " * _KEY_WIDTH + line for line in rest]
    return "\n".join(lines)


def _usage(kind: type[BaseModel], as_options: bool) -> str:
    needed = (f"{name}={name.upper()}" for name, f in kind.model_fields.items() if f.is_required())
    return " ".join(["%(prog)s", *needed, "[OPTION ...]" if as_options else "[KEY=VALUE ...]"])


def _option(name: str) -> str:
    return f"--{name.replace('_', '-')}"
