"""A project's issues as a corpus: which rows count, and with what label."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from coevo.data.cells import format_counts
from coevo.data.corpus import Corpus, build_corpus
from coevo.data.issues import Issue, issue_columns, read_issues
from coevo.data.settings import DataSettings
from coevo.data.splits import content_key
from coevo.games.opsguard.names import OWN_SPAM, UNLABELLED
from coevo.games.opsguard.own.labels import Labels, merge_kinds

# With fewer real issues in validation, the spread of their scores is a guess.
_ENOUGH_TO_CALIBRATE = 15
_MORE_LABELS = (
    "Label more, map your labels, as in +env.labels.defect=bug, or name their column, "
    "as in +env.columns.labels=Tags."
)


@dataclass(frozen=True)
class Entry:
    NOUN: ClassVar[str] = "issues"
    CLASSES: ClassVar[tuple[str, str]] = ("real", "spam")

    kind: str
    issue: Issue

    @property
    def real(self) -> bool:
        return self.bad is False

    @property
    def bad(self) -> bool | None:
        return None if self.kind == UNLABELLED else self.kind == OWN_SPAM

    @property
    def label(self) -> str:
        return self.kind

    @property
    def key(self) -> bytes:
        return content_key(self.issue.title, self.issue.body)

    @property
    def text(self) -> str:
        return f"{self.issue.title} {self.issue.body}"

    @property
    def hashed(self) -> tuple[object, ...]:
        return self.kind, self.issue.association, self.key

    def merged(self, duplicates: Sequence["Entry"]) -> "Entry":
        issue = min((e.issue for e in duplicates), key=lambda i: (i.title, i.body, i.association))
        kind = merge_kinds({entry.kind for entry in duplicates})
        return Entry(kind, replace(issue, number=None, labels=(), where=""))


def read_corpus(
    path: str,
    own_labels: Mapping[str, str],
    grouped: bool = False,
    settings: DataSettings | None = None,
) -> Corpus[Entry]:
    """If `grouped`, issues that are nearly the same never lie in two splits."""
    settings = settings or DataSettings()
    columns, unmapped = issue_columns(settings, "+env."), Counter[str]()
    issues = list(read_issues(path, columns))
    seen = {label for issue in issues for label in issue.labels}
    labels = Labels(own_labels, seen, signs=settings.data_version > 1)

    def entry(issue: Issue) -> Entry | str:
        if issue.pull_request:
            return "a pull request"
        if not (issue.title or issue.body):
            return "no title and no body"
        if (kind := labels.kind(issue.labels)) is None:
            return "labelled both spam and legitimate"
        unknown = (n for n in issue.labels if kind == UNLABELLED and not labels.find(n))
        unmapped.update(labels.names(n)[-1].replace(" ", "_") for n in unknown)
        return Entry(kind, issue)

    parsed = [(issue.where, entry(issue)) for issue in issues]
    corpus = build_corpus({path: columns}, Entry, parsed, settings, grouped)
    corpus = replace(corpus, summary="\n".join([corpus.summary, *_remarks(corpus, unmapped)]))
    corpus.require(bad=False, advice=_MORE_LABELS)
    return corpus


def _remarks(corpus: Corpus[Entry], unmapped: Counter[str]) -> list[str]:
    entries, remarks = [entry for split in corpus.splits.values() for entry in split], []
    if bare := sum(not entry.issue.body for entry in entries):
        remarks.append(f"  without a body: {bare}")
    if unmapped:
        remarks.append(f"  unlabelled until env.labels maps them: {format_counts(unmapped)}")
    if any(entry.kind == UNLABELLED for entry in entries):
        remarks.append("  Unlabelled rows teach only through the judge, and are never evaluated.")
    if sum(entry.real for entry in corpus.splits["validation"]) < _ENOUGH_TO_CALIBRATE:
        remarks.append("  With so few real issues, the threshold and the figures are rough.")
    return remarks
