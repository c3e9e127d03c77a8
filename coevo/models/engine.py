"""What both engines do: score given completions, and write new ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Protocol

import torch

from coevo.core import UserError
from coevo.models.grammar import Grammar
from coevo.models.tree import Tokens


@dataclass(frozen=True)
class Continuation:
    prompt: Tokens
    completion: Tokens

    @property
    def context(self) -> Tokens:
        """The tokens that the model must read. The last one is only ever predicted."""
        return (self.prompt + self.completion)[:-1]


@dataclass(frozen=True)
class Request:
    """A completion to write: sampled with `seed`, or greedily where that is None."""

    prompt: Tokens
    max_tokens: int
    seed: int | None = None
    grammar: Grammar | None = None


class Engine(Protocol):
    def score(self, continuations: Sequence[Continuation]) -> list[torch.Tensor]:
        """The log-probability of each completion token."""
        ...

    def generate(self, requests: Sequence[Request]) -> list[Tokens]:
        """Completions that end in a stop token, unless `max_tokens` cut them off."""
        ...


def finite(logits: torch.Tensor) -> torch.Tensor:
    """A move picked from NaNs would pass for the model's own."""
    if logits.numel() and not logits.detach().amax().isfinite():
        raise UserError(
            "The model's output is not finite. If training diverged, lower the lr of the last "
            "phase that trained, in a new run_dir; else try model.dtype=float32."
        )
    return logits


class Sampler:
    """Picks one request's tokens from its own generator, so that its batch does not matter."""

    def __init__(self, request: Request) -> None:
        self._random = None if request.seed is None else Random(request.seed)
        self._grammar = request.grammar and request.grammar.copy()
        self._forced = self._grammar.advance(()) if self._grammar else ()

    def take_forced(self) -> Tokens:
        """The next tokens that the grammar leaves no choice of. They need no pass of the model."""
        forced, self._forced = self._forced, ()
        return forced

    def pick(self, logits_V: torch.Tensor) -> int:
        if self._grammar is None:
            return self._draw(logits_V)
        if self._forced:
            token, self._forced = self._forced[0], self._forced[1:]
        else:
            token = self._draw(self._grammar.mask(logits_V))
            self._forced = self._grammar.advance((token,))
        return token

    def _draw(self, logits_V: torch.Tensor) -> int:
        if self._random is None:
            return int(logits_V.argmax())
        cumulative_V = logits_V.float().softmax(-1).cumsum(-1)
        return int(torch.searchsorted(cumulative_V, self._random.random() * cumulative_V[-1]))
