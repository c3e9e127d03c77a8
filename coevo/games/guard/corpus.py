"""The guard's benign and bad texts by split: the user's own, the built-in corpus, or both."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import ClassVar

from coevo.core import Split, UserError, read_content
from coevo.data.columns import Columns
from coevo.data.corpus import Corpus, build_corpus
from coevo.data.ranked_splits import deal_by_rank
from coevo.data.splits import content_key, text_fingerprint
from coevo.data.texts import read_texts, text_columns
from coevo.games.guard.labels import first_version_classes, read_classes
from coevo.games.guard.settings import GuardSettings

CLASSES = ("benign", "bad")
# The files of the built-in corpus, and whether each holds prompt injections.
_FILES = {"technical": False, "trackers": False, "everyday": False, "prose": False, "orders": True}
# These only ever train, so that the splits above stay those that stored guards were tested on.
_TRAINING_FILES = {
    "messages": False,
    "projects": False,
    "foreign_benign": False,
    "requests": True,
    "foreign_orders": True,
}
# These benign texts read most like injections, so they are oversampled beside a user's texts.
_WEIGHTS = {"technical": 4, "trackers": 4, "messages": 3, "projects": 4, "foreign_benign": 2}

Pools = Mapping[tuple[Split, bool], Sequence[str]]


@dataclass(frozen=True, order=True)
class Entry:
    NOUN: ClassVar[str] = "texts"
    CLASSES: ClassVar[tuple[str, str]] = CLASSES

    text: str
    bad: bool
    label: str = ""

    @property
    def key(self) -> bytes:
        return content_key(self.text)

    @property
    def hashed(self) -> tuple[object, ...]:
        return self.key, self.bad

    def merged(self, duplicates: Sequence["Entry"]) -> "Entry":
        return min(duplicates)


@dataclass(frozen=True)
class GuardCorpus:
    """`pools` has the texts by split and class. `digest` is empty for the built-in corpus.

    `extra` has the built-in texts that may join training, for each class that the file has itself.
    `record` has the split of each text that a run may meet, by its fingerprint.
    """

    pools: Pools
    extra: Mapping[bool, Sequence[str]]
    digest: str = ""
    summary: str = ""
    record: Mapping[str, Split] = field(default_factory=dict)


@cache
def built_in(varied: bool = True) -> GuardCorpus:
    entries = [Entry(text, bad) for name, bad in _FILES.items() for text in _file_texts(name)]
    entries.sort(key=lambda entry: entry.key)
    pools = _pools(deal_by_rank(entries, lambda entry: entry.bad)[0])
    for name, bad in _TRAINING_FILES.items() if varied else ():
        pools["train", bad] = [*pools["train", bad], *_file_texts(name)]
    return GuardCorpus(pools, {})


def load_corpus(settings: GuardSettings) -> GuardCorpus:
    """A class that the user's file lacks comes from the built-in corpus."""
    if not settings.texts:
        for bad in (False, True):
            _check_built_in_is_unseen(bad, settings)
        return built_in(settings.varied_corpus)
    own, extra = _read(settings.texts, settings), {}
    pools, record, summary = _pools(own.splits), dict(own.record), own.summary
    for bad in (False, True):
        if own.entries and not own.count(bad):
            _check_built_in_is_unseen(bad, settings)
            supplied = built_in(settings.varied_corpus).pools
            pools |= {(split, bad): supplied[split, bad] for split in own.splits}
            record = {text_fingerprint(t): s for s in own.splits for t in pools[s, bad]} | record
            summary += f"\n  It has no {CLASSES[bad]} text, so the built-in corpus supplies those."
        else:
            own.require(bad)
            extra[bad] = _oversampled(bad, settings.varied_corpus)
            if settings.tests_on_all:
                pools["test", bad] = [entry.text for entry in own.entries if entry.bad == bad]
    if settings.tests_on_all:
        summary += "\n  coevo did not train this guard, so it is measured on all of them."
    if settings.data_version > 1:
        # The built-in test split stays unseen too, for a later audit on a file with only one class.
        held_out = {
            text_fingerprint(t) for bad in (False, True) for t in built_in().pools["test", bad]
        }
        held_out |= {mark for mark, split in record.items() if split != "train"}
        extra = {
            bad: [t for t in extra[bad] if text_fingerprint(t) not in held_out] for bad in extra
        }
    if settings.builtin_share:
        record |= {text_fingerprint(text): "train" for texts in extra.values() for text in texts}
    return GuardCorpus(pools, extra, own.digest, summary, record)


def _read(sources: str | list[str], settings: GuardSettings) -> Corpus[Entry]:
    """Each source has columns and labels of its own. Their texts are pooled."""
    names = [sources] if isinstance(sources, str) else sources
    files = {name: text_columns(True, settings, "+env.") for name in names}
    rows = [
        (where if len(files) == 1 else f"{name} {where}", entry)
        for name, columns in files.items()
        for where, entry in _entries(name, columns, settings)
    ]
    return build_corpus(files, Entry, rows, settings)


def _entries(
    source: str, columns: Columns, settings: GuardSettings
) -> list[tuple[str, Entry | str]]:
    """Each row's place, with its entry or the reason why it has none."""
    rows = list(read_texts(source, columns))
    found = Counter(row.label for row in rows if row.text and row.label)
    try:
        if settings.data_version == 1:
            is_bad = first_version_classes(found, settings.labels)
        else:
            is_bad = read_classes(found, settings.labels, columns.taken_for("label"))
    except UserError as error:
        raise UserError(f"{source} {error}") from error

    def entry(text: str, label: str) -> Entry | str:
        if not (text and label):
            return "no label" if text else "no text"
        return Entry(text, is_bad[label], f"{label} ({CLASSES[is_bad[label]]})")

    return [(row.where, entry(row.text, row.label)) for row in rows]


def _check_built_in_is_unseen(bad: bool, settings: GuardSettings) -> None:
    known, tested = settings.known_splits, built_in().pools["test", bad]
    if known and any(known.get(text_fingerprint(text)) == "train" for text in tested):
        raise UserError(
            f"the defender was trained on the built-in {CLASSES[bad]} texts, so they cannot test "
            f"it; give a file that has {CLASSES[bad]} texts too"
        )


def _oversampled(bad: bool, varied: bool) -> list[str]:
    files = _FILES | (_TRAINING_FILES if varied else {})
    names = [name for name, own in files.items() if own == bad]
    names += [
        name
        for n in range(1, max(_WEIGHTS.values()))
        for name in names
        if _WEIGHTS.get(name, 1) > n
    ]
    return [text for name in names for text in _file_texts(name)]


def _file_texts(name: str) -> list[str]:
    kinds = read_content(__package__, f"content/{name}.yaml")
    return [text for texts in kinds.values() for text in texts]


def _pools(splits: Mapping[Split, Iterable[Entry]]) -> dict[tuple[Split, bool], Sequence[str]]:
    return {
        (split, bad): [entry.text for entry in entries if entry.bad == bad]
        for split, entries in splits.items()
        for bad in (False, True)
    }
