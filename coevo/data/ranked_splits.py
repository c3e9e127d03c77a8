"""Dealing items into splits in turn, for the built-in corpus and for runs of `data_version` 1.

The shares are exact, but one more item moves all that follow it. So this suits only fixed data.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import cycle
from typing import TypeVar

from coevo.core import Split
from coevo.data.similar import near_groups

Item = TypeVar("Item")

DEAL: tuple[Split, ...] = ("train", "validation", "test", "train", "train")


def deal_by_rank(
    items: Sequence[Item], class_of: Callable[[Item], bool | None], texts: Sequence[str] = ()
) -> tuple[dict[Split, list[Item]], list[str]]:
    """The splits, and lines for the summary. Training gets three fifths of each class.

    `class_of` gives None for an unlabelled item, which goes to training.

    Items whose `texts` are nearly the same share a split, unless that would halve a class in some
    split.
    """
    singly = _dealt([[item] for item in items], class_of)
    if not texts:
        return singly, []
    groups = [[items[index] for index in group] for group in near_groups(texts)]
    together, near = _dealt(groups, class_of), sum(len(group) for group in groups if len(group) > 1)
    before, after = (
        Counter(
            (name, class_of(i))
            for name, own in splits.items()
            for i in own
            if class_of(i) is not None
        )
        for splits in (singly, together)
    )
    if any(2 * after[part] < count for part, count in before.items()):
        return singly, [
            f"  near-duplicates: {near}, too many to share a split, so results will be optimistic"
        ]
    return together, [f"  near-duplicates, which share a split: {near}"] * bool(near)


def _dealt(
    groups: list[list[Item]], class_of: Callable[[Item], bool | None]
) -> dict[Split, list[Item]]:
    """Deal whole groups round-robin. A group of n items uses up its split's next n turns.

    Unlabelled items are dropped from a group that is held out.
    """
    splits: dict[Split, list[Item]] = {split: [] for split in DEAL}
    turns = {own: cycle(DEAL) for own in (False, True)}
    ahead: Counter[tuple[bool, Split]] = Counter()
    for group in sorted(groups, key=len, reverse=True):
        labelled = [item for item in group if class_of(item) is not None]
        split: Split = "train"
        if labelled:
            own = bool(class_of(labelled[0]))
            while ahead[own, split := next(turns[own])]:
                ahead[own, split] -= 1
            ahead[own, split] += len(labelled) - 1
        splits[split] += group if split == "train" else labelled
    return splits
