"""What a frozen model has answered. It is remembered, so that no prompt is paid for twice."""

import hashlib
from collections.abc import Callable, Iterable, MutableMapping, Sequence
from typing import Annotated

from pydantic import ConfigDict, Field
from pydantic.dataclasses import dataclass

from coevo.core import FreeText, View
from coevo.core.encoding import encode


@dataclass(frozen=True, config=ConfigDict(validate_by_name=True, serialize_by_alias=True))
class Answer:
    """A model's move. Choices and tool calls have `probabilities`; `cut_off` means truncated.

    `original` is a served agent's message as it came, and `blocked` says that the move stands for
    a block by its provider's content filter. Only an audit's journal stores those two.
    """

    move: str
    # The alias is the key in stored runs.
    probabilities: Annotated[dict[str, float] | None, Field(alias="odds")] = None
    cut_off: bool = False
    original: Annotated[str, Field(exclude=True)] = ""
    blocked: Annotated[bool, Field(exclude=True)] = False


# The cache of answers, keyed by `question`.
Answers = MutableMapping[str, Answer]


def cached(
    answers: Answers,
    views: Sequence[View],
    ask: Callable[[Sequence[View]], Iterable[Answer]],
    prefix: str = "",
) -> list[Answer]:
    """Each view's answer. `ask` gets those that `answers` lacks, once each and in one batch."""
    keys = [prefix + question(view) for view in views]
    if new := {key: view for key, view in zip(keys, views, strict=True) if key not in answers}:
        answers.update(zip(new, ask(list(new.values())), strict=True))
    return [answers[key] for key in keys]


def sampling_seed(view: View) -> int | None:
    """Free text is sampled, and other moves are greedy."""
    return view.seed if isinstance(view.turn.legal, FreeText) else None


def question(view: View) -> str:
    """A digest of all in a view that decides a model's answer."""
    legal = view.turn.legal
    pattern = [legal.pattern] if isinstance(legal, FreeText) and legal.pattern else []
    asked = (view.turn.messages, legal, sampling_seed(view), *pattern, *view.turn.weighed)
    return hashlib.blake2b(encode(asked).encode(), digest_size=12).hexdigest()
