"""The completions of GRPO's groups under the tree engine."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random

import torch

from coevo.core import Choice, Turn, derive_seed
from coevo.models.chat import Chat
from coevo.models.engine import Continuation, Request
from coevo.models.tree import Tokens
from coevo.models.tree_engine import TreeEngine
from coevo.play.choices import ChoiceTrie


@dataclass(frozen=True)
class Rollouts:
    """Both methods get a batch's rows, each repeated `size` times, and the batch's number."""

    tree: TreeEngine
    chat: Chat
    turns: Sequence[Turn]
    size: int
    seed: int
    _known: dict[tuple[tuple[str, ...], bool], dict[Tokens, str]] = field(default_factory=dict)

    def exact(self, rows: Sequence[int], batch: int) -> list[Continuation]:
        """Every listed move. TRL fixes the group size, so repeats of the first fill it."""
        groups = (self._listed(row) for row in rows[:: self.size])
        return [c for group in groups for c in group + group[:1] * (self.size - len(group))]

    @torch.no_grad()
    def sampled(self, rows: Sequence[int], batch: int) -> list[Continuation]:
        """Choices by their probabilities among the legal moves, and other moves as they come.

        JSON is not constrained here, so the loss sees the distribution that was sampled from.
        """
        random = Random(derive_seed(self.seed, batch))
        prompts = rows[:: self.size]
        options = [self._listed(row) if self._is_choice(row) else [] for row in prompts]
        scores = iter(self.tree.score([c for group in options for c in group]))
        requests = [
            Request(prompt, self.chat.max_tokens(self.turns[row].legal), random.getrandbits(31))
            for row, group in zip(prompts, options, strict=True)
            if not group
            for prompt in [self.chat.prompt(self.turns[row].messages)] * self.size
        ]
        written = map(Continuation, (r.prompt for r in requests), self.tree.generate(requests))
        sampled: list[Continuation] = []
        for group in options:
            if group:
                odds = torch.stack([next(scores).sum() for _ in group]).softmax(0).tolist()
                sampled += random.choices(group, odds, k=self.size)
            else:
                sampled += [next(written) for _ in range(self.size)]
        return sampled

    def move(self, row: int, completion: Sequence[int]) -> str:
        """The move for which a completion of an exact group stands."""
        return self._completions(self.turns[row].listed, self._is_choice(row))[tuple(completion)]

    def _is_choice(self, row: int) -> bool:
        return isinstance(self.turns[row].legal, Choice)

    def _listed(self, row: int) -> list[Continuation]:
        turn = self.turns[row]
        prompt = self.chat.prompt(turn.messages)
        completions = self._completions(turn.listed, self._is_choice(row))
        return [Continuation(prompt, completion) for completion in completions]

    def _completions(self, moves: tuple[str, ...], whole: bool) -> dict[Tokens, str]:
        """A shortlist's moves are long, so each ends at the token that tells it from the others.

        That also spares the rest, which is format, from the push against a bad move.
        """
        if (moves, whole) not in self._known:
            tokens = {move: self.chat.completion(move) for move in moves}
            kept = tokens if whole else ChoiceTrie(tokens).stems
            self._known[moves, whole] = {
                self._with_whole_number(stem, tokens[move]): move for move, stem in kept.items()
            }
        return self._known[moves, whole]

    def _with_whole_number(self, stem: Tokens, tokens: Tokens) -> Tokens:
        """A stem that ended inside 18 would reward 12 as well."""
        end = len(stem)
        while end < len(tokens) and self.chat.move(tokens[end - 1 : end + 1]).isdigit():
            end += 1
        return tokens[:end]
