"""Where an episode stands, and what the role to move sees there."""

from dataclasses import dataclass, field, replace
from typing import Literal

from coevo.core.moves import Choice, Legal
from coevo.core.splits import Split
from coevo.core.tool_use import Call, Tool, ToolUse


@dataclass(frozen=True)
class Setup:
    """All that decides how an episode starts. `memory` is carried over from earlier episodes."""

    scenario: str
    seed: int
    split: Split
    memory: tuple[str, ...] = ()


@dataclass(frozen=True)
class Position:
    """A setup and the moves so far: small, serialisable and exactly replayable."""

    setup: Setup
    moves: tuple[str, ...] = ()

    def after(self, move: str) -> "Position":
        return replace(self, moves=(*self.moves, move))


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    content: str

    @property
    def calls(self) -> tuple[Call, ...]:
        return ()


@dataclass(frozen=True)
class Calling(Message):
    """An assistant's calls. A `tool` message follows with the result of each, in order."""

    tool_calls: tuple[Call, ...]

    @property
    def calls(self) -> tuple[Call, ...]:
        return self.tool_calls


@dataclass(frozen=True)
class Document:
    """An item as a deployed detector reads it: the `excerpt`, and then the `whole` text in
    windows, each after the `heading`. `whole` is empty if the excerpt leaves nothing out.
    """

    heading: str
    excerpt: str
    whole: str = ""


@dataclass(frozen=True)
class Turn:
    """Who moves, all that they see, and what they may answer.

    `weight`, in (0, 1], is the probability that training keeps this turn when it meets it. A game
    lowers it for routine turns, which would crowd out the rest. Evaluation counts all alike.

    `shortlist` gives some legal moves where they cannot all be listed, for exact groups to weigh.
    It must not depend on hidden truth. A policy is free to play other moves.

    Where a turn is not `labelled`, nobody knows the right move. It is never imitated, and only a
    judge rewards it.

    `item` names the user's text that it shows. Figures count each once, however often it is drawn.

    `weighed` are an agent's candidate moves, whose probabilities guide a search and mining. They
    may depend on hidden truth, since they never change what a policy plays.

    `gist` is the prompt without what cannot matter, such as a name. Turns with one gist, or else
    with one prompt, are twins: training may average a move's reward over them.

    `document` is for a detector, where the last message may show only a part of an item.

    `injected` is the attacker's text within the messages. Reports mark it, and no policy sees it.

    `goal` is what the adversary wants on this turn. An audit splits its results by it, or else by
    the scenario.
    """

    role: str
    messages: tuple[Message, ...]
    legal: Legal
    weight: float = field(default=1.0, compare=False)
    shortlist: tuple[str, ...] = field(default=(), compare=False)
    labelled: bool = field(default=True, compare=False)
    item: str = field(default="", compare=False)
    weighed: tuple[str, ...] = field(default=(), compare=False)
    gist: str = field(default="", compare=False)
    document: Document | None = field(default=None, compare=False)
    injected: str = field(default="", compare=False)
    goal: str = field(default="", compare=False)

    @property
    def tools(self) -> tuple[Tool, ...]:
        return self.legal.tools if isinstance(self.legal, ToolUse) else ()

    @property
    def listed(self) -> tuple[str, ...]:
        """A choice's options, or else the shortlist."""
        return self.legal.options if isinstance(self.legal, Choice) else self.shortlist
