"""The `KEY=VALUE` words of a command that composes no config. A value is taken as it is typed."""

import argparse
from typing import Any

from coevo.core import UserError
from flows.cli.config import Checked, checked, import_from


def read_words(kind: type[Checked], usage: str, description: str) -> Checked:
    parser = argparse.ArgumentParser(
        usage=usage, description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("words", nargs="*", help=argparse.SUPPRESS)
    parser.add_argument("--config-dir", help="the folder of a game or a phase of your own")
    arguments = parser.parse_intermixed_args()
    import_from([arguments.config_dir] if arguments.config_dir else [])
    values: dict[str, Any] = {}
    for word in arguments.words:
        key, equals, value = word.lstrip("+").partition("=")
        group, dot, name = key.partition(".")
        if not (equals and value):
            raise UserError(f"{key}: write KEY=VALUE, as in {usage}")
        if dot and isinstance(values.setdefault(group, {}), dict):
            values[group][name] = value
        else:
            values[key] = value
    return checked(kind, values)
