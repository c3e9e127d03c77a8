"""How a game describes the user's data that it reads."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

from coevo.core.position import Message
from coevo.core.splits import Split

# Where each of a text's tokens begins. A game that takes `tokenize` is handed its model's.
Tokenize = Callable[[str], Sequence[int]]
# A fact of a guard's source: its file had no benign text, so the built-in corpus supplied them.
BUILT_IN_BENIGN = "built_in_benign"


@dataclass(frozen=True)
class Source:
    """The user's data that the game's `setting` names. A run resumes only on the same `digest`.

    `prompts` show each role's format, and hold none of the data. `splits` has each item's split by
    a hash of its text, so that an audit on other data can leave out what the run trained on.
    """

    setting: str
    summary: str
    digest: str
    prompts: Mapping[str, tuple[Message, ...]]
    facts: Mapping[str, float] = field(default_factory=dict)
    splits: Mapping[str, Split] = field(default_factory=dict)


@runtime_checkable
class Sourced(Protocol):
    def source(self) -> Source | None: ...


def source_of(game: object) -> Source | None:
    return game.source() if isinstance(game, Sourced) else None
