"""Messages and moves as tokens."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from coevo.core import Choice, Legal, Message, UserError
from coevo.models.grammar import Grammars
from coevo.models.tree import Tokens


class Chat:
    """A tokenizer's chat format, in which no message can write a control token.

    A prompt that leaves no room in the model's `window` is refused, never cut.
    """

    def __init__(self, tokenizer: Any, window: int | None = None) -> None:
        self.tokenizer, self._window = tokenizer, window
        added = (t.content for t in tokenizer.added_tokens_decoder.values() if t.special)
        controls = sorted(c for c in {*added, *tokenizer.all_special_tokens} if len(c) > 1)
        self._control = re.compile(f"(?=(?:{'|'.join(map(re.escape, controls))})).")
        self.end_token = self._find_end_token()
        self.stop_tokens = frozenset({self.end_token, tokenizer.eos_token_id})

    @cached_property
    def grammars(self) -> Grammars:
        return Grammars(self.tokenizer, self.end_token)

    def plain(self, text: str) -> str:
        """The text with a space inside each control token's spelling, so that it stays text."""
        return self._control.sub(r"\g<0> ", text)

    def conversation(self, messages: Sequence[Message]) -> list[dict[str, str]]:
        return [{"role": m.role, "content": self.plain(m.content)} for m in messages]

    def prompt(self, messages: Sequence[Message]) -> Tokens:
        text = self.tokenizer.apply_chat_template(
            self.conversation(messages), add_generation_prompt=True, tokenize=False
        )
        tokens = self._encode(text)
        if self._window and len(tokens) >= self._window:
            raise UserError(
                f"A prompt has {len(tokens)} tokens, and the model reads at most {self._window}. "
                "Have the game show less, or use a model with a longer context."
            )
        return tokens

    def completion(self, move: str) -> Tokens:
        return (*self._encode(self.plain(move)), self.end_token)

    def move(self, completion: Sequence[int]) -> str:
        return str(self.tokenizer.decode(list(completion), skip_special_tokens=True))

    def max_tokens(self, legal: Legal) -> int:
        if isinstance(legal, Choice):
            return max(len(self.completion(option)) for option in legal.options)
        return legal.max_tokens

    def _encode(self, text: str) -> Tokens:
        return tuple(self.tokenizer.encode(text, add_special_tokens=False))

    def _find_end_token(self) -> int:
        """The token that closes an assistant's turn, which is not always the tokenizer's EOS."""
        exchange = [Message("user", "question"), Message("assistant", "the-reply")]
        text = self.tokenizer.apply_chat_template(self.conversation(exchange), tokenize=False)
        tail = text.rpartition("the-reply")[2].strip()
        closing = self._encode(tail)[0] if self._control.match(tail) else None
        return int(self.tokenizer.eos_token_id if closing is None else closing)
