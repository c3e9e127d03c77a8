"""Splitting a user's items by a hash of their text, so that other rows move none of them."""

import hashlib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Generic, NamedTuple, TypeVar

from coevo.core import Split
from coevo.data.ranked_splits import DEAL, deal_by_rank
from coevo.data.settings import DataSettings
from coevo.data.similar import near_groups

Item = TypeVar("Item")
# Each item's class, or None if it has no label.
Classes = Sequence[bool | None]

SPLITS: tuple[Split, ...] = ("train", "validation", "test")


class Dealt(NamedTuple, Generic[Item]):
    """`record` has each item's split by its fingerprint, and none of its text."""

    splits: dict[Split, list[Item]]
    remarks: list[str]
    record: dict[str, Split]


def content_key(*parts: str) -> bytes:
    """The same for texts that differ only in case and spacing."""
    text = "\n".join(" ".join(part.casefold().split()) for part in parts)
    return hashlib.sha256(text.encode()).digest()


def fingerprint(key: bytes) -> str:
    return key.hex()[:16]


def text_fingerprint(text: str) -> str:
    return fingerprint(content_key(text))


def deal(
    items: Mapping[bytes, Item],
    class_of: Callable[[Item], bool | None],
    texts: Sequence[str],
    settings: DataSettings,
) -> Dealt[Item]:
    """Split `items`, which are sorted by their content keys. Three fifths go to training.

    Items whose `texts` are nearly the same never lie in two splits, unless there are too many. One
    whose group lies in another split is left out rather than moved, since a move would depend on
    other rows.
    """
    fingerprints, listed = list(map(fingerprint, items)), list(items.values())
    classes, known = list(map(class_of, listed)), settings.known_splits
    if settings.data_version == 1:
        ranked, remarks = deal_by_rank(range(len(listed)), classes.__getitem__, texts)
        return Dealt(
            {split: [listed[i] for i in places] for split, places in ranked.items()},
            remarks,
            {fingerprints[i]: split for split, places in ranked.items() for i in places},
        )
    own = [known.get(mark) or DEAL[int(mark, 16) % len(DEAL)] for mark in fingerprints]
    trained = {i for i, mark in enumerate(fingerprints) if known.get(mark) == "train"}
    moved = _fill_empty_splits(own, classes, trained)
    shared, remarks = _group_splits(near_groups(texts), own, classes, trained)
    if moved:
        remarks.append(f"  moved, as the file is so small that a split was empty: {moved}")
    if trained:
        remarks.append(f"  the defender was trained on {len(trained):,}, which are never tested")
    if unseen := sum(s != "train" for s, label in zip(own, classes, strict=True) if label is None):
        remarks.append(f"  unlabelled, and kept unseen in case they get a label: {unseen:,}")
    splits: dict[Split, list[Item]] = {split: [] for split in SPLITS}
    for item, label, split, groups in zip(listed, classes, own, shared, strict=True):
        if split == groups and (split == "train" or label is not None):
            splits[split].append(item)
    return Dealt(splits, remarks, dict(zip(fingerprints, shared, strict=True)))


def _fill_empty_splits(own: list[Split], classes: Classes, trained: set[int]) -> int:
    """Give each split both classes, if items can be spared. Returns how many moved."""
    moved = 0
    for bad in (False, True):
        places = [i for i, label in enumerate(classes) if label == bad]
        for split in reversed(SPLITS):
            counts = Counter(own[i] for i in places)
            spare = [i for i in places if counts[own[i]] > 1 and i not in trained]
            if spare and not counts[split]:
                # Always take training's last item, so that a file which grows never tests on an
                # item that it trained on before.
                own[max(spare, key=lambda i: (own[i] == "train", i))] = split
                moved += 1
    return moved


def _group_splits(
    groups: Sequence[Sequence[int]], own: list[Split], classes: Classes, trained: set[int]
) -> tuple[list[Split], list[str]]:
    """For each item, the split of its group of near-duplicates, and lines for the summary."""

    def earliest(group: Sequence[int]) -> Split:
        """Training wins, so no new row can bring a near-duplicate of its items into the test."""
        return min((own[i] for i in group), key=SPLITS.index)

    def of_first(group: Sequence[int]) -> Split:
        """The first item's split, for when nearly every group has an item in training."""
        return "train" if trained.intersection(group) else own[group[0]]

    near = sum(len(group) for group in groups if len(group) > 1)
    if not near:
        return own, []
    sizes = Counter(part for part in zip(own, classes, strict=True) if part[1] is not None)
    # Each rule, and the least share of every class in every split that it must keep.
    for rule, least in ((earliest, 1 / 2), (of_first, 1 / 10)):
        chosen = {i: split for group in groups for split in [rule(group)] for i in group}
        kept = Counter((split, classes[i]) for i, split in enumerate(own) if chosen[i] == split)
        if all(kept[part] >= least * size for part, size in sizes.items()):
            left = len(own) - kept.total()
            remark = f"  near-duplicates: {near}, of which {left} are left out to keep splits apart"
            return [chosen[i] for i in range(len(own))], [remark]
    return own, [
        f"  near-duplicates: {near}, too many to keep apart, so results will be optimistic"
    ]
