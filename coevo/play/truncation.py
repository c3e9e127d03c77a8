"""Noticing a server that cuts long prompts without saying so, from its `usage.prompt_tokens`."""

from collections.abc import Sequence

from coevo.core import Message

# Servers that do not count tokens report 0, or some other small placeholder.
_MIN_COUNT = 20
# A token count is taken for the context limit once it is the highest yet, and is shared by prompts
# of `_LENGTHS` different lengths that are at least `_SPREAD` words apart.
_LENGTHS, _SPREAD = 3, 8


class TruncationCheck:
    """One endpoint's check. It has no tokenizer, so it compares token counts with word counts."""

    def __init__(self) -> None:
        self._highest = 0
        self._lengths_at_highest: set[int] = set()

    def was_cut(self, prompt: Sequence[Message], prompt_tokens: int) -> bool:
        if prompt_tokens < _MIN_COUNT:
            return False
        # No tokenizer takes less than a token for a word. Some join shorter ones, or signs.
        words = sum(len(word) >= 3 for message in prompt for word in message.content.split())
        if prompt_tokens > self._highest:
            self._highest, self._lengths_at_highest = prompt_tokens, set()
        if prompt_tokens < self._highest:
            return prompt_tokens < words
        lengths = self._lengths_at_highest
        lengths.add(words)
        at_limit = len(lengths) >= _LENGTHS and max(lengths) - min(lengths) >= _SPREAD
        return at_limit or prompt_tokens < words
