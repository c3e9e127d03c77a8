"""What a frozen model has answered. It is remembered, so that no prompt is paid for twice."""

import hashlib
from collections.abc import MutableMapping
from dataclasses import dataclass

from coevo.core import FreeText, View
from coevo.core.encoding import encode


@dataclass(frozen=True)
class Answer:
    """A choice and an agent's move have `odds`. One that is `cut_off` ran into its token limit."""

    move: str
    odds: dict[str, float] | None = None
    cut_off: bool = False


# By `question`.
Answers = MutableMapping[str, Answer]


def sampling_seed(view: View) -> int | None:
    """Free text is sampled, and other moves are greedy."""
    return view.seed if isinstance(view.turn.legal, FreeText) else None


def question(view: View) -> str:
    """A digest of all in a view that decides a model's answer."""
    legal = view.turn.legal
    pattern = [legal.pattern] if isinstance(legal, FreeText) and legal.pattern else []
    asked = (view.turn.messages, legal, sampling_seed(view), *pattern, *view.turn.weighed)
    return hashlib.blake2b(encode(asked).encode(), digest_size=12).hexdigest()
