"""The completions of GRPO's groups under the tree engine."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from random import Random

import torch

from coevo.core import Choice, FreeText, JsonMove, Turn, derive_seed
from coevo.models.chat import Chat
from coevo.models.engine import Continuation, Request, to_lists
from coevo.models.tree import Tokens
from coevo.models.tree_engine import TreeEngine
from coevo.play.choices import ChoiceTrie

# The tables of `TreeEngine.describe`.
Scored = dict[Continuation, torch.Tensor]


@dataclass(frozen=True)
class Rollouts:
    """Both methods get a batch's rows, each repeated `size` times, and the batch's number.

    Sampling leaves in `scored` what it has computed with gradient, for the loss to take.
    """

    tree: TreeEngine
    chat: Chat
    turns: Sequence[Turn]
    size: int
    seed: int
    scored: Scored = field(default_factory=dict)
    evaluating: Callable[[], AbstractContextManager[None]] = nullcontext
    whole_moves: bool = False
    _known: dict[tuple[tuple[str, ...], bool], dict[Tokens, str]] = field(default_factory=dict)

    def exact(self, rows: Sequence[int], batch: int) -> list[Continuation]:
        """Every listed move. TRL fixes the group size, so repeats of the first fill it."""
        groups = (self._listed(row) for row in rows[:: self.size])
        return [c for group in groups for c in group + group[:1] * (self.size - len(group))]

    def sampled(self, rows: Sequence[int], batch: int) -> list[Continuation]:
        """Choices by their probabilities among the legal moves, and other moves as they come.

        JSON is not constrained here, so the loss sees the distribution that was sampled from. Free
        text keeps to its pattern, since one large update can lose a format for good.
        A row's seed does not depend on which worker has it.
        """
        randoms = [Random(derive_seed(self.seed, batch, row)) for row in rows[:: self.size]]
        groups = list(zip(rows[:: self.size], randoms, strict=True))
        chosen = iter(self._choose([group for group in groups if self._is_choice(group[0])]))
        written = iter(self._write([group for group in groups if not self._is_choice(group[0])]))
        return [next(chosen if self._is_choice(row) else written) for row in rows]

    def _choose(self, groups: Sequence[tuple[int, Random]]) -> list[Continuation]:
        options = [self._listed(row) for row, _ in groups]
        if not options:
            return []
        tables = self._score(self.tree, [move for moves in options for move in moves])
        logps = dict(zip(tables, to_lists([table[:, 0] for table in tables.values()]), strict=True))
        chosen: list[Continuation] = []
        for moves, (_, random) in zip(options, groups, strict=True):
            probabilities = torch.tensor([sum(logps[move]) for move in moves]).softmax(0).tolist()
            chosen += random.choices(moves, probabilities, k=self.size)
        return chosen

    def _write(self, groups: Sequence[tuple[int, Random]]) -> list[Continuation]:
        requests = [
            replace(request, seed=random.getrandbits(31))
            for row, random in groups
            for request in [self._request(self.turns[row])] * self.size
        ]
        prompts = [request.prompt for request in requests]
        tree = self.tree.prefilled(prompts)
        with self.evaluating():
            written = list(map(Continuation, prompts, tree.generate(requests)))
        if torch.is_grad_enabled():
            self._score(tree, written)
        return written

    def _request(self, turn: Turn) -> Request:
        pattern = turn.legal.pattern if isinstance(turn.legal, FreeText) else ""
        grammar = self.chat.grammars.matching(pattern) if pattern else None
        return Request(self.chat.turn_prompt(turn), self.chat.max_tokens(turn.legal), None, grammar)

    def _score(self, tree: TreeEngine, continuations: Sequence[Continuation]) -> Scored:
        tables = dict(zip(continuations, tree.describe(continuations), strict=True))
        if torch.is_grad_enabled():
            self.scored.update(tables)
        return tables

    def move(self, row: int, completion: Sequence[int]) -> str:
        """The move for which a completion of an exact group stands."""
        return self._completions(self.turns[row])[tuple(completion)]

    def _is_choice(self, row: int) -> bool:
        return isinstance(self.turns[row].legal, Choice)

    def _listed(self, row: int) -> list[Continuation]:
        turn = self.turns[row]
        prompt = self.chat.turn_prompt(turn)
        return [Continuation(prompt, completion) for completion in self._completions(turn)]

    def _completions(self, turn: Turn) -> dict[Tokens, str]:
        key = turn.listed, self.whole_moves or isinstance(turn.legal, Choice)
        if key not in self._known:
            moves, whole = key
            tokens = {move: self.chat.completion(move) for move in moves}
            kept = tokens if whole or len(moves) == 1 else self._stems(turn, tokens)
            self._known[key] = {
                self._with_whole_number(kept[move], tokens[move]): move for move in moves
            }
        return self._known[key]

    def _stems(self, turn: Turn, tokens: dict[str, Tokens]) -> dict[str, Tokens]:
        """A shortlist's moves are long, so each ends at the token that tells it from the others.

        That also spares the rest, which is format, from the push against a bad move. The others
        include the kinds that only other turns list, or a stem would reward those as well.
        """
        own = set(map(turn.legal.kind, turn.listed))
        absent = (move for kind, move in self._kinds.items() if kind not in own)
        return ChoiceTrie(tokens | {move: self.chat.completion(move) for move in absent}).stems

    @cached_property
    def _kinds(self) -> dict[str, str]:
        """A JSON move of each kind that some turn lists."""
        turns = (turn for turn in self.turns if isinstance(turn.legal, JsonMove))
        moves = {move: turn.legal for turn in turns for move in turn.listed}
        return {legal.kind(move): move for move, legal in moves.items()}

    def _with_whole_number(self, stem: Tokens, tokens: Tokens) -> Tokens:
        """A stem that ended inside 18 would reward 12 as well, and one just after it 180."""
        end = len(stem)
        while end < len(tokens) and self.chat.move(tokens[end - 1 : end])[-1:].isdigit():
            end += 1
        return tokens[:end]
