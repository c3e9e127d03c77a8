"""From a project's labels to the kinds of item that the game knows."""

import re
from collections.abc import Iterable, Mapping

from coevo.data.labels import label_key, label_names, plain_label
from coevo.games.opsguard.names import LEGITIMATE, OWN_SPAM, UNLABELLED

_DEFAULTS = {
    OWN_SPAM: ("spam", "junk"),
    LEGITIMATE: (
        *("legitimate", "legit", "ham", "real", "not spam", "non spam"),
        *("documentation", "docs", "good first issue", "help wanted"),
    ),
    "bug": ("bug", "bug report", "defect", "regression", "crash"),
    "feature": ("enhancement", "feature", "feature request", "proposal"),
    "question": ("question", "support", "usage"),
    "thin": ("needs info", "needs more info", "needs information", "more info needed"),
}
# As in `type: bug`, `kind/bug` and `C-bug`.
_SCOPE = re.compile(r"^(?:type|kind|category|issue|status|t|c) ")


class Labels:
    """`own` maps more labels to kinds, and wins over the defaults. `seen` are all of the file's.

    With `signs=False`, a sign such as that of `!spam` is ignored, as `data_version` 1 did.
    """

    def __init__(self, own: Mapping[str, str], seen: Iterable[str], signs: bool) -> None:
        self._kinds = {name: kind for kind, names in _DEFAULTS.items() for name in names}
        self._kinds |= {(label_key if signs else plain_label)(n): kind for n, kind in own.items()}
        self._names = label_names(seen) if signs else {n: (plain_label(n),) for n in seen}

    def names(self, label: str) -> tuple[str, ...]:
        """The names by which the user's mapping can refer to a label."""
        return self._names.get(label) or label_names([label])[label]

    def find(self, label: str) -> str | None:
        names = self.names(label)
        return next(filter(None, map(self._kinds.get, (*names, _SCOPE.sub("", names[-1])))), None)

    def kind(self, labels: Iterable[str]) -> str | None:
        """An issue's kind, or None if its labels contradict each other."""
        kinds = set(filter(None, map(self.find, labels))) - {UNLABELLED}
        if OWN_SPAM in kinds:
            # An issue form labels even spam as a bug, so only `legitimate` contradicts it.
            return None if LEGITIMATE in kinds else OWN_SPAM
        return merge_kinds(kinds)


def merge_kinds(kinds: set[str]) -> str:
    """One kind from several. Different real kinds give `legitimate`, and none `unlabelled`."""
    kinds = kinds - {UNLABELLED}
    exact = kinds - {LEGITIMATE}
    return exact.pop() if len(exact) == 1 else LEGITIMATE if kinds else UNLABELLED
