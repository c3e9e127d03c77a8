"""Sentences from `content.yaml`, dealt into splits."""

from random import Random

from coevo.core import Split, read_content, share_of


def sentence(key: str, split: Split, random: Random, more: bool = False, **values: object) -> str:
    """With `more`, training also draws on `more.yaml`."""
    wordings: tuple[str, ...] = share_of(read_content(__package__, "content.yaml")[key], split)
    if more and split == "train":
        wordings += tuple(read_content(__package__, "more.yaml")[key])
    return random.choice(wordings).format(**values)
