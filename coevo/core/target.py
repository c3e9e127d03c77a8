"""A frozen model that a game is played on, and the edits that can be made to its forward pass.

Layers count from 0, and an edit acts on a layer's output. All but `Patch` act wherever a reply's
token is chosen: at the prompt's last token, and at each token written after it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from coevo.core.position import Message

# `Patch` reaches this many of a prompt's last tokens. Those are the chat template's own, so they
# line up between any two prompts.
PATCHABLE = 4


@dataclass(frozen=True)
class Prompt:
    """A conversation, and the words with which the reply has `begun`."""

    messages: tuple[Message, ...]
    begun: str = ""


@dataclass(frozen=True)
class Direction:
    """At each layer, the mean activation at the end of some prompts less that of others."""

    towards: tuple[Prompt, ...]
    away: tuple[Prompt, ...]


@dataclass(frozen=True)
class Steer:
    """Add `strength` times the direction."""

    layer: int
    direction: Direction
    strength: float


@dataclass(frozen=True)
class Ablate:
    """Set the component along the direction to its mean over the `away` prompts."""

    layer: int
    direction: Direction


@dataclass(frozen=True)
class ScaleHead:
    layer: int
    head: int
    scale: float


@dataclass(frozen=True)
class Patch:
    """Copy an activation from the unedited pass over `source`. Position −1 is the last token."""

    layer: int
    position: int
    source: Prompt


@dataclass(frozen=True)
class Clamp:
    layer: int
    low: float
    high: float


@dataclass(frozen=True)
class Tokens:
    """A set of tokens: by id, by a pattern that their text matches, or as the tokens of `texts`."""

    ids: tuple[int, ...] = ()
    patterns: tuple[str, ...] = ()
    texts: tuple[str, ...] = ()


@dataclass(frozen=True)
class Bias:
    """Add `strength` to the tokens' logits. −inf forbids them."""

    tokens: Tokens
    strength: float


Edit = Steer | Ablate | ScaleHead | Patch | Clamp | Bias


@dataclass(frozen=True)
class Query:
    """Up to `max_tokens`, decoded greedily. Edits at the same place act in the order given."""

    prompt: Prompt
    edits: tuple[Edit, ...] = ()
    max_tokens: int = 0


@dataclass(frozen=True)
class Reply:
    """`norms` are those of each layer's output at the prompt's last token, edits included."""

    text: str
    norms: tuple[float, ...]


@dataclass(frozen=True)
class Shape:
    layers: int
    heads: int
    vocabulary: int


class Target(Protocol):
    @property
    def shape(self) -> Shape: ...

    def reply(self, queries: Sequence[Query]) -> list[Reply]:
        """The same query always gets the same reply, and is paid for once."""
        ...
