"""A game's wordings and tables, which are data files beside its rules."""

from functools import cache
from importlib.resources import files
from typing import Any

import yaml


@cache
def read_content(package: str, name: str) -> Any:
    """A YAML file of a package. It is read once, so it must not be changed."""
    return yaml.safe_load(files(package).joinpath(name).read_text(encoding="utf-8"))
