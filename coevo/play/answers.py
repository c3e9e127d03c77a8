"""What a frozen model has answered. It is remembered, so that no prompt is paid for twice."""

import hashlib
from collections.abc import MutableMapping
from typing import Annotated

from pydantic import ConfigDict, Field
from pydantic.dataclasses import dataclass

from coevo.core import FreeText, View
from coevo.core.encoding import encode


@dataclass(frozen=True, config=ConfigDict(validate_by_name=True, serialize_by_alias=True))
class Answer:
    """Choices and an agent's moves have `probabilities`. `cut_off` means at the token limit."""

    move: str
    # The alias is the key in stored runs.
    probabilities: Annotated[dict[str, float] | None, Field(alias="odds")] = None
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
