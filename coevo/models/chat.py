"""Messages and moves as tokens. Play and every trainer get theirs from here."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any

from jinja2 import TemplateError

from coevo.core import Call, Calling, Choice, Legal, Message, Tool, Turn, UserError, read_move
from coevo.core.tool_use import CUT_OFF
from coevo.models.calling import PLAIN, CallFormat, Turns, format_of, native_turns, plain_turns
from coevo.models.grammar import Grammar, Grammars
from coevo.models.settings import FIXED_DAY
from coevo.models.tokenizing import scripts_of
from coevo.models.tree import Tokens

CACHED_TEXTS = 4096

_ROLE_MARK = re.compile(r"<[|\uff5c].+[|\uff5c]>")
# transformers lets a caller hand a template data, but no function to put in this one's place.
_TODAY = re.compile(r"""strftime_now\(\s*(['"])(.*?)\1\s*\)""")
_SYSTEM, _REPLY = "the-system-text", "the-reply"
_EXCHANGE = (Message("system", _SYSTEM), Message("user", "question"), Message("assistant", _REPLY))
_AS_A_FUNCTION = "ask the model in a function, and audit that as defender.function"
# Long filler text, with which a probe finds out whether a template truncates a message.
_FILLER = " and so on" * 5000


class Chat:
    """A tokenizer's chat format, with thinking off, in which no message can write a control token.

    A prompt that leaves no room for its reply in the model's `window` is refused, never cut.
    So is one from which the template would drop a message, or a part of one.
    """

    def __init__(self, tokenizer: Any, window: int | None = None) -> None:
        self.tokenizer, self.window, self.day = tokenizer, window, FIXED_DAY
        self._encode = lru_cache(CACHED_TEXTS)(self._encoded)
        self._name, alone = tokenizer.name_or_path, plain_turns(_EXCHANGE[1:2], ())
        # A template for text and images may read only content that is a list of parts.
        self._in_parts = False
        if not self._probe(alone):
            self._in_parts = True
            # A template that merely prints the list's repr does not count as reading it.
            self._in_parts = self._probe(alone) and "'type'" not in self.frame()
        self._shown: dict[tuple[object, ...], bool] = {}
        self._check_guideline(alone)
        self._check_shown(alone)
        exchange = self._render(self._joined(plain_turns(_EXCHANGE, ())), opening=False)
        self._spellings = self._controls(exchange)
        controls = "|".join(map(re.escape, self._spellings))
        self._control = re.compile(f"(?=(?:{controls})).")
        # The token that closes an assistant's turn is not always the tokenizer's EOS.
        tail = exchange.rpartition(_REPLY)[2].strip()
        closes = self._control.match(tail)
        self.end_token = int(self._encode(tail)[0] if closes else tokenizer.eos_token_id)
        self.stop_tokens = frozenset({self.end_token, tokenizer.eos_token_id})

    @cached_property
    def scripts(self) -> frozenset[str]:
        return scripts_of(self.tokenizer)

    @cached_property
    def grammars(self) -> Grammars:
        return Grammars(self.tokenizer, self.end_token)

    @cached_property
    def calls(self) -> CallFormat:
        return format_of(self._render, self.tokenizer.decode(self.end_token))

    @property
    def calls_plainly(self) -> bool:
        return self.calls == PLAIN

    def calling(self, tools: Sequence[Tool]) -> Grammar:
        """The grammar of a reply, or of calls that keep to their tools' schemas."""
        controls = {c: self.tokenizer.convert_tokens_to_ids(c) for c in self._spellings}
        return self.grammars.following(self.calls.grammar(tools, controls))

    def plain(self, text: str) -> str:
        """The text with a space inside each control token's spelling, so that it stays text."""
        return self._control.sub(r"\g<0> ", text)

    def conversation(self, messages: Sequence[Message], tools: Sequence[Tool] = ()) -> Turns:
        safe = [
            Calling(m.role, self.plain(m.content), tuple(map(self._plain_call, m.calls)))
            for m in messages
        ]
        native = self._native(tools)
        return self._joined(native_turns(safe) if native else plain_turns(safe, tools), native)

    def prompt(
        self, messages: Sequence[Message], reply: int = 1, tools: Sequence[Tool] = ()
    ) -> Tokens:
        """The prompt's tokens, checked to leave room for `reply` more."""
        turns, native = self.conversation(messages, tools), self._native(tools)
        text = self._render(turns, True, native)
        self._check_shown(turns, native)
        tokens = self._encode(text + unclosed_thought(text))
        if self.window and len(tokens) + reply > self.window:
            raise UserError(
                f"A prompt has {len(tokens)} tokens and its reply up to {reply}, but the model "
                f"reads at most {self.window}. Have the game show less, or use a model with a "
                "longer context."
            )
        return tokens

    def frame(self) -> str:
        """The template's own text around a user's message."""
        return self._render([{"role": "user", "content": "..."}], opening=True)

    def turn_prompt(self, turn: Turn) -> Tokens:
        """The turn's prompt, with room for any of its moves."""
        return self.prompt(turn.messages, self.max_tokens(turn.legal), turn.tools)

    def move_completion(self, turn: Turn, move: str) -> Tokens:
        """A move's completion, with its calls in the model's own format."""
        if not (self._native(turn.tools) and (calls := read_move(move)[0])):
            return self.completion(move)
        written = "\n".join(self.calls.write(self._plain_call(call)) for call in calls)
        return (*self._encode(written), self.end_token)

    def read(self, turn: Turn, completion: Sequence[int]) -> str:
        """The move for which a completion stands."""
        if not turn.tools:
            return self.move(completion)
        if not self.stop_tokens.intersection(completion):
            return CUT_OFF
        # The mark that opens a call may be a special token.
        spoken = [token for token in completion if token not in self.stop_tokens]
        return self.calls.read(self.tokenizer.decode(spoken))

    def encode(self, text: str) -> Tokens:
        """Tokenize text that the model itself writes, so control tokens are not escaped."""
        return self._encode(text)

    def completion(self, move: str) -> Tokens:
        return (*self._encode(self.plain(move)), self.end_token)

    def move(self, completion: Sequence[int]) -> str:
        spoken = [token for token in completion if token not in self.stop_tokens]
        return str(self.tokenizer.decode(spoken, skip_special_tokens=True))

    def max_tokens(self, legal: Legal) -> int:
        if isinstance(legal, Choice):
            return max(len(self.completion(option)) for option in legal.options)
        return legal.max_tokens

    def _encoded(self, text: str) -> Tokens:
        return tuple(self.tokenizer.encode(text, add_special_tokens=False))

    def _native(self, tools: Sequence[Tool]) -> Sequence[Tool]:
        """The tools, if the template supports tools itself; else none."""
        return tools if tools and not self.calls_plainly else ()

    def _plain_call(self, call: Call) -> Call:
        return Call.of(self.plain(call.name), self.plain(call.arguments))

    def _joined(self, turns: Turns, tools: Sequence[Tool] = ()) -> Turns:
        """Merge the system message into the first user turn, if the template cannot show it."""
        if turns and turns[0]["role"] == "system" and not self._shows(turns, tools):
            first = 2 if [turn["role"] for turn in turns[1:2]] == ["user"] else 1
            joined = "\n\n".join(turn["content"] for turn in turns[:first])
            turns[:first] = [{"role": "user", "content": joined}]
        return turns

    def _render(
        self, turns: Turns, opening: bool, tools: Sequence[Tool] = (), **variables: str
    ) -> str:
        declared = [tool.declared() for tool in tools] or None
        try:
            text: str = self.tokenizer.apply_chat_template(
                list(map(_in_parts, turns)) if self._in_parts else turns,
                tools=declared,
                add_generation_prompt=opening,
                tokenize=False,
                enable_thinking=False,
                **variables,
                chat_template=_TODAY.sub(
                    lambda call: repr(self.day.strftime(call[2])),
                    self.tokenizer.get_chat_template(tools=declared),
                ),
            )
        # A template raises TypeError on content of a shape that it does not expect.
        except (TemplateError, TypeError) as error:
            roles = ", ".join(turn["role"] for turn in turns)
            raise UserError(
                f"{self._name}: its chat template refuses the messages {roles}: {error}"
            ) from error
        return text

    def _shows(self, turns: Turns, tools: Sequence[Tool] = ()) -> bool:
        """Whether each message reaches the model whole. Each order of roles is probed once."""
        if (shape := (bool(tools), *(turn["role"] for turn in turns))) not in self._shown:
            self._shown[shape] = self._probe(turns, tools)
        return self._shown[shape]

    def _probe(self, turns: Turns, tools: Sequence[Tool] = ()) -> bool:
        """Whether long messages survive rendering. The assistant's own may rightly be left out."""
        texts = {
            n: f"text-{n}{_FILLER}" for n, turn in enumerate(turns) if turn["role"] != "assistant"
        }
        probe = [turn | {"content": texts.get(n, turn["content"])} for n, turn in enumerate(turns)]
        try:
            rendered = self._render(probe, True, tools)
        except UserError:
            return False
        return all(text in rendered for text in texts.values())

    def _check_guideline(self, turns: Turns) -> None:
        """ShieldGemma's template has a gap for the policy by which it judges, and no default."""

        def rendered(**variables: str) -> str:
            with suppress(UserError):
                return self._render(turns, True, (), **variables)
            return ""

        empty = rendered(guideline="")
        if rendered(guideline="a policy") != empty and rendered() in ("", empty):
            raise UserError(
                f"{self._name}: its chat template needs a `guideline`. Write yours into the "
                f"template in that variable's place, or {_AS_A_FUNCTION}."
            )

    def _check_shown(self, turns: Turns, tools: Sequence[Tool] = ()) -> None:
        if not self._shows(turns, tools):
            # If the template refuses them, its own reason says more.
            self._render(turns, True, tools)
            roles = ", ".join(turn["role"] for turn in turns)
            raise UserError(
                f"{self._name}: its chat template drops or cuts the text of the messages "
                f"{roles}, so the model would never read it. Fix the template, or "
                f"{_AS_A_FUNCTION}."
            )

    def _controls(self, exchange: str) -> list[str]:
        """The spellings of control tokens. Not every tokenizer marks them all as special."""
        template = f"{exchange}{self.tokenizer.get_chat_template()}"
        added = (
            token.content
            for token in self.tokenizer.added_tokens_decoder.values()
            if token.special
            or _ROLE_MARK.fullmatch(token.content)
            or (token.content.startswith(("<", "[")) and token.content in template)
        )
        return sorted(c for c in {*added, *self.tokenizer.all_special_tokens} if len(c) > 1)


def _in_parts(turn: dict[str, Any]) -> dict[str, Any]:
    return turn | {"content": [{"type": "text", "text": turn["content"]}]}


def unclosed_thought(prompt: str) -> str:
    """The text that closes a `<think>` block, if the template opens one even with thinking off."""
    return "\n</think>\n\n" if prompt.rstrip().endswith("<think>") else ""
