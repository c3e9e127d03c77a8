"""What both engines do: score given completions, and write new ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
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
    temperature: float = 1.0


class Engine(Protocol):
    def score(self, continuations: Sequence[Continuation]) -> list[torch.Tensor]:
        """The log-probability of each completion token."""
        ...

    def generate(self, requests: Sequence[Request]) -> list[Tokens]:
        """Completions that end in a stop token, unless `max_tokens` cut them off."""
        ...


def check_finite(logits: torch.Tensor) -> torch.Tensor:
    """Refuse logits that are not finite, or a move picked from NaNs would pass for the model's."""
    if logits.numel() and not logits.detach().amax().isfinite():
        raise UserError(
            "The model's output is not finite. If training diverged, lower the lr of the last "
            "phase that trained, in a new run_dir; else try model.dtype=float32."
        )
    return logits


def to_lists(tensors: Sequence[torch.Tensor]) -> list[list[float]]:
    """The tensors as lists, with a single device synchronisation."""
    values = iter(torch.cat(list(tensors)).tolist())
    return [list(islice(values, len(tensor))) for tensor in tensors]
