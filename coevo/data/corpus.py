"""From a file's rows to a labelled corpus: deduplicated, split, hashed and summarised.

A game supplies only how a row becomes an `Entry`.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, Protocol, Self, TypeVar

from coevo.core import Split, UserError
from coevo.data.cells import format_counts, format_list
from coevo.data.columns import Columns
from coevo.data.settings import DataSettings
from coevo.data.splits import deal

MIN_PER_CLASS = 5


class Entry(Protocol):
    """One labelled example."""

    # For messages: what entries are called, and the names of the benign class and the bad one.
    NOUN: ClassVar[str]
    CLASSES: ClassVar[tuple[str, str]]

    @property
    def key(self) -> bytes:
        """Its `content_key`. Entries with the same key are duplicates."""

    @property
    def text(self) -> str:
        """What near-duplicates are found by."""

    @property
    def bad(self) -> bool | None:
        """Its class, or None if it is unlabelled."""

    @property
    def label(self) -> str:
        """What the summary counts it under."""

    @property
    def hashed(self) -> tuple[object, ...]:
        """Its part of the digest. Runs store that, so it must never change."""

    def merged(self, duplicates: Sequence[Self]) -> Self:
        """One entry for all the `duplicates`, itself included, whatever their order."""


E = TypeVar("E", bound=Entry)


@dataclass(frozen=True)
class Corpus(Generic[E]):
    """`splits` and `digest` depend on the content alone, not on the file's format or order.

    `entries` includes those that no split uses. `record` has each one's split by its fingerprint.
    """

    source: str
    kind: type[E]
    entries: Sequence[E]
    splits: Mapping[Split, Sequence[E]]
    record: Mapping[str, Split]
    digest: str
    summary: str

    def count(self, bad: bool) -> int:
        return sum(entry.bad == bad for entry in self.entries)

    def require(self, bad: bool, advice: str = "") -> None:
        """Refuse a corpus that has too little of a class to fill every split."""
        name, count = f"{self.kind.CLASSES[bad]} {self.kind.NOUN}", self.count(bad)
        if count < MIN_PER_CLASS:
            problem = f"has {count} {name}, and needs {MIN_PER_CLASS} or more. {advice}".strip()
        elif not all(any(entry.bad == bad for entry in own) for own in self.splits.values()):
            problem = f"has too few {name} that the defender was not trained on. Add some."
        else:
            return
        raise UserError(f"{self.source} {problem}\n{self.summary}")


def build_corpus(
    files: Mapping[str, Columns],
    kind: type[E],
    rows: Iterable[tuple[str, E | str]],
    settings: DataSettings,
    grouped: bool = True,
) -> Corpus[E]:
    """Each of `rows` is a place in the `files`, with its entry or the reason why it is skipped.

    If `grouped`, near-duplicates never lie in two splits.
    """
    copies: dict[bytes, list[tuple[str, E]]] = defaultdict(list)
    skipped: dict[str, list[str]] = defaultdict(list)
    for where, row in rows:
        if isinstance(row, str):
            skipped[row].append(where)
        else:
            copies[row.key].append((where, row))
    keyed, duplicates = {}, 0
    for key in sorted(copies):
        places, same = zip(*copies[key], strict=True)
        if {False, True} <= {entry.bad for entry in same}:
            skipped[f"copies labelled both {' and '.join(kind.CLASSES)}"] += places
        else:
            keyed[key] = same[0].merged(same)
            duplicates += len(same) - 1
    entries: list[E] = list(keyed.values())
    texts = [entry.text for entry in entries if grouped]
    splits, remarks, record = deal(keyed, lambda entry: entry.bad, texts, settings)
    sizes = {split: Counter(entry.bad for entry in own) for split, own in splits.items()}
    lines = [
        *(line for name, columns in files.items() for line in columns.summary(name)),
        f"  by label: {format_counts(Counter(entry.label for entry in entries)) or 'none'}",
        f"  duplicates removed: {duplicates}",
        *(f"  skipped {len(at)}, {why}: {format_list(at)}" for why, at in skipped.items()),
        *remarks,
        f"  {' + '.join(kind.CLASSES)}: "
        + ", ".join(f"{split} {size[False]} + {size[True]}" for split, size in sizes.items()),
    ]
    digest = hashlib.sha256(repr([entry.hashed for entry in entries]).encode()).hexdigest()
    return Corpus(" with ".join(files), kind, entries, splits, record, digest, "\n".join(lines))
