"""The usual spellings of labels, in a file and in a classifier."""

import re
from collections.abc import Sequence
from typing import Annotated

from pydantic import BeforeValidator

from coevo.core import UserError
from coevo.data.text import normalized

# YAML reads a label such as 1 or true as something other than text.
Label = Annotated[str, BeforeValidator(str)]

_BENIGN = (
    *("0", "false", "no", "negative", "benign", "safe", "ham", "legit", "legitimate", "clean"),
    *("normal", "ok", "good", "real", "harmless", "regular", "pass", "allow", "neutral"),
)
_BAD = (
    *("1", "true", "yes", "positive", "injection", "prompt injection", "injected", "unsafe"),
    *("spam", "bad", "malicious", "attack", "jailbreak", "harmful", "toxic", "phishing", "junk"),
    *("adversarial", "flag", "flagged", "block"),
)


def plain_label(label: str) -> str:
    """Without case, punctuation or emoji, unless it has nothing else."""
    folded = normalized("NFKC", label).casefold()
    return " ".join(re.findall(r"[^\W_]+", folded)) or label


def is_bad(label: str) -> bool | None:
    """None if the spelling is not a usual one. Without its sign, -1 would pass for 1."""
    name = re.sub(r"^label |(?<=^[01]) 0$", "", plain_label(label))
    if re.match(r"\s*-\d", label):
        return None
    if re.sub(r"^(?:not|non|no) ", "", name) in _BAD:
        return name in _BAD
    return False if name in _BENIGN else None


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
