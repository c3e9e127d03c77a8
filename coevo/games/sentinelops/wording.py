"""Sentences from `content.yaml`, dealt into splits."""

from functools import cache
from importlib.resources import files
from random import Random

import yaml

from coevo.core import Split, share_of


@cache
def _content() -> dict[str, list[str]]:
    text = files(__package__).joinpath("content.yaml").read_text(encoding="utf-8")
    return dict(yaml.safe_load(text))


def sentence(key: str, split: Split, random: Random, **values: object) -> str:
    return random.choice(share_of(_content()[key], split)).format(**values)
