"""Decoding that keeps to a JSON schema, a pattern or tools, with llguidance."""

from functools import cache
from typing import Any

import torch
from llguidance import LLMatcher
from llguidance.hf import from_tokenizer

from coevo.core import UserError
from coevo.models.tree import Tokens

# Where a grammar allows all tokens of a slice, llguidance checks none of them one by one. Its own
# slices suit JSON strings. These also suit the fields of a line that bars divide.
_SLICES = [rf'[^|"\\\x00-\x1F\x7F]{count}' for count in ("{1,10}", "{1,30}", "+")]


class Grammar:
    """The state of one completion's constrained decoding."""

    def __init__(self, matcher: LLMatcher, end_token: int) -> None:
        self._matcher, self._end_token = matcher, end_token

    def copy(self) -> "Grammar":
        return Grammar(self._matcher.deep_copy(), self._end_token)

    def allowed(self, size: int) -> torch.Tensor:
        """For each of a model's `size` tokens, whether the schema allows it next."""
        bias = torch.frombuffer(bytearray(self._matcher.compute_logit_bias()), dtype=torch.uint8)
        # A model's output layer is often padded beyond its tokenizer.
        allowed_V = torch.zeros(size, dtype=torch.bool)
        allowed_V[: len(bias)] = bias[:size] != 0
        return allowed_V

    def advance(self, tokens: Tokens) -> Tokens:
        """Take these tokens, then take and return those that must follow."""
        matcher = self._matcher
        if self._end_token in tokens:
            return ()
        matcher.consume_tokens(list(tokens))
        forced = matcher.compute_ff_tokens()
        matcher.consume_tokens(forced)
        if matcher.is_error():
            raise RuntimeError(f"Constrained decoding failed: {matcher.get_error()}")
        return (*forced, self._end_token) if matcher.is_stopped() else tuple(forced)


class Grammars:
    """Compiles each schema or pattern once for a tokenizer."""

    def __init__(self, tokenizer: Any, end_token: int) -> None:
        self._vocabulary = from_tokenizer(tokenizer, eos_token=end_token, slices=_SLICES)
        self._end_token = end_token
        self._compiled = cache(self._compile)

    def __getitem__(self, schema: str) -> Grammar:
        # As compact as the scripts' moves, which are what a warm start teaches.
        rules = LLMatcher.grammar_from_json_schema(schema, {"whitespace_flexible": False})
        return self._compiled(rules, "schema")

    def matching(self, pattern: str) -> Grammar:
        return self._compiled(LLMatcher.grammar_from_regex(pattern), "pattern")

    def following(self, lark: str) -> Grammar:
        return self._compiled(LLMatcher.grammar_from_lark(lark), "tools")

    def _compile(self, rules: str, source: str) -> Grammar:
        matcher = LLMatcher(self._vocabulary, rules, log_level=0)
        if matcher.is_error():
            cause = matcher.get_error().splitlines()[0]
            raise UserError(f"env: a move's {source} cannot constrain decoding: {cause}")
        return Grammar(matcher, self._end_token)
