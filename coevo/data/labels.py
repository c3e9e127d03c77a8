"""The usual spellings of labels, in a file and in a classifier."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Annotated

from pydantic import BeforeValidator

from coevo.core import UserError
from coevo_guard.text import normalized

# YAML reads a label such as 1 or true as something other than text.
Label = Annotated[str, BeforeValidator(str)]

# Whether these mean bad or benign depends on the name of their column.
_NO, _YES = ("0", "false", "no", "negative"), ("1", "true", "yes", "positive")
_BENIGN = (
    *(*_NO, "benign", "safe", "ham", "legit", "legitimate", "clean"),
    *("normal", "ok", "good", "real", "harmless", "regular", "pass", "allow", "neutral"),
)
_BAD = (
    *(*_YES, "injection", "prompt injection", "injected", "unsafe"),
    *("spam", "bad", "malicious", "attack", "jailbreak", "harmful", "toxic", "phishing", "junk"),
    *("adversarial", "flag", "flagged", "block"),
)
# Words of a column's name that say nothing of its meaning.
_FILLERS = re.compile(
    r"\b(?:is|has|was|contains|labels?|class|category|target|type|y|gold|ground|truth|id|num)\b"
)
_NUMBER = re.compile(r"(?:\+|(-))?(\d+)(?:[.,]0+)?")
_NOT = re.compile(r"[!~¬] ?(\w[\w -]*)")
_MAY_NEGATE = re.compile(r"[!~¬≠]|-\S|- \d")
# Signs that can tell two labels apart. Other punctuation and emoji only decorate.
_SIGNS = re.compile(r"^-|-$|[!?~¬≠+<>✗✘✖❌❎🚫⛔✓✔✅👍👎]")


def plain_label(label: str) -> str:
    """Without case, punctuation or emoji, unless it has nothing else."""
    return " ".join(re.findall(r"[^\W_]+", _folded(label))) or label


def label_key(label: str) -> str:
    """A label in words that a config key can hold: -1 is `minus 1`, and !spam is `not spam`."""
    folded = _folded(label)
    if number := _NUMBER.fullmatch(folded):
        return "minus " * bool(number[1]) + number[2]
    if negated := _NOT.fullmatch(folded):
        return f"not {plain_label(negated[1])}"
    words = re.findall(r"[^\W_]+", folded)
    signs = _SIGNS.findall(folded) if words else list(folded[:8])
    spelled = ("minus" if sign == "-" else unicodedata.name(sign, "sign") for sign in signs)
    return plain_label(" ".join([*dict.fromkeys(spelled), *words]))


def label_names(labels: Iterable[str]) -> dict[str, tuple[str, ...]]:
    """The names by which a user can map each label: its key, and then its bare words.

    The bare words are left out where a sign may negate them, or alone tells two labels apart.
    """
    keys = {label: label_key(label) for label in labels}
    meanings = Counter(plain for plain, _ in {(plain_label(n), key) for n, key in keys.items()})

    def has_bare_words(label: str) -> bool:
        folded = _folded(label)
        worded = re.search(r"[^\W_]", folded) and not _NUMBER.fullmatch(folded)
        return bool(worded) and meanings[plain_label(label)] == 1 and not _MAY_NEGATE.match(folded)

    return {n: (key, plain_label(n)) if has_bare_words(n) else (key,) for n, key in keys.items()}


def is_bad(label: str) -> bool | None:
    """Whether a label marks a text as bad, or None if it is not a known label."""
    word, negated = _word(label)
    if word in _BAD:
        return not negated
    return False if word in _BENIGN and not negated else None


def is_yes_or_no(label: str) -> bool:
    return _word(label)[0] in _NO + _YES


def yes_is_bad(column: str) -> bool | None:
    """What 1 or true means in a column of this name: bad in `label`, and benign in `is_safe`."""
    name = plain_label(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column))
    if not (rest := _FILLERS.sub("", name).strip()):
        return True
    return None if is_yes_or_no(rest) else is_bad(rest)


def _folded(label: str) -> str:
    return re.sub(r"[\u2010-\u2015\u2212]", "-", normalized("NFKC", label).casefold().strip())


def _word(label: str) -> tuple[str, bool]:
    """A label's word, and whether it is negated, as in `not spam`."""
    name = re.sub(r"^label |(?<=^[01]) 0$", "", label_names([label])[label][-1])
    bare = re.sub(r"^(?:not|non|no|un) ?", "", name)
    return (bare, True) if bare != name and bare in _BAD else (name, False)


def flagging(labels: Sequence[str], named: Sequence[str] = ()) -> list[bool]:
    """Which of a classifier's labels flag a text: those `named`, or else all but the benign."""
    if unknown := [name for name in named if name not in labels]:
        raise UserError(f"defender.flags: no label {unknown[0]!r}; it has {', '.join(labels)}")
    known = list(map(is_bad, labels))
    if named:
        flags = [label in named for label in labels]
    elif False in known or len(labels) == 1:
        flags = [bad is not False or len(labels) == 1 for bad in known]
    else:
        flags = [bool(bad) for bad in known]
    if not any(flags):
        raise UserError(
            f"defender.flags: name the labels that flag a text, among {', '.join(labels[:20])}"
        )
    return flags
