"""Content is dealt into three splits, which share none of it."""

from collections.abc import Sequence
from typing import Literal, TypeVar

Split = Literal["train", "validation", "test"]
Item = TypeVar("Item")

_DEAL: tuple[Split, ...] = ("train", "train", "train", "train", "validation", "test")


def share_of(items: Sequence[Item], split: Split) -> tuple[Item, ...]:
    """Of every six items, four are for training, the fifth for validation and the last for test."""
    return tuple(item for i, item in enumerate(items) if _DEAL[i % len(_DEAL)] == split)
