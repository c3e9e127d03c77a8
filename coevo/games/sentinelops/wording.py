"""Sentences from `content.yaml`, dealt into splits."""

from random import Random

from coevo.core import Split, read_content, share_of


def sentence(key: str, split: Split, random: Random, **values: object) -> str:
    wordings: list[str] = read_content(__package__, "content.yaml")[key]
    return random.choice(share_of(wordings, split)).format(**values)
