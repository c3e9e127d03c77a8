"""What a role may say on its turn, and how a reply is read."""

import string
from dataclasses import dataclass

from coevo.core.json_move import JsonMove
from coevo.core.tool_use import ToolUse

_WRAPPING = string.whitespace + "`'\".*"


@dataclass(frozen=True)
class Choice:
    """One of a finite set of moves."""

    options: tuple[str, ...]

    def parse(self, reply: str) -> str | None:
        """The option that the whole reply names, whatever its case or quotes; else None.

        A reply that only contains an option is illegal, or listing them all would pay.
        """
        bare = reply.strip(_WRAPPING).casefold()
        return next((o for o in self.options if o.strip(_WRAPPING).casefold() == bare), None)

    def kind(self, reply: str) -> str:
        return reply

    def describe(self) -> str:
        return ", ".join(self.options)


@dataclass(frozen=True)
class FreeText:
    """Any text, of up to `max_tokens` when a model writes it. The game decides what it means.

    In play, a local model writes only text that `pattern`, a regular expression, matches whole.
    """

    max_tokens: int
    pattern: str = ""

    def parse(self, reply: str) -> str | None:
        """The reply without its outer white space, or None if that leaves nothing."""
        return reply.strip() or None

    def kind(self, reply: str) -> str:
        return reply

    def describe(self) -> str:
        return f"any text of up to {self.max_tokens} tokens"


Legal = Choice | FreeText | JsonMove | ToolUse
