"""The terms of a GRPO phase's reward. Each scores moves, given with the row that they answer."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial
from random import Random
from statistics import fmean

from coevo.core import Position, Turn, derive_seed
from coevo.phases.context import Context
from coevo.phases.mining import failed_positions
from coevo.phases.settings import GrpoPhase, RewardName
from coevo.play import lookahead
from coevo.play.episodes import Episode, Lineup
from coevo.play.formats import exact_format, near_format
from coevo.training.grpo import Reward

Moves = Sequence[tuple[int, str]]


class Rewards:
    """`counts` says how many moves went to the judge, and how many of its judgements failed."""

    def __init__(
        self,
        context: Context,
        settings: GrpoPhase,
        positions: Sequence[Position],
        turns: Sequence[Turn],
        lineup: Lineup,
    ) -> None:
        self._context, self._settings, self._lineup = context, settings, lineup
        self._positions, self._turns = positions, turns
        self._judge = context.judges.fitted(context.role, failed_positions(context))
        cases = context.judges.cases(positions) if self._judge else []
        # A group is judged whole or not at all, since only differences within it count.
        random, share = Random(derive_seed(context.seed, "judged")), context.settings.judge.share
        self._cases = {i: case for i, case in enumerate(cases) if case and random.random() < share}
        self.counts: Counter[str] = Counter()

    def terms(self) -> dict[str, Reward]:
        return {name: partial(self._term, name) for name in self._settings.rewards}

    def _term(self, name: RewardName, moves: Moves) -> list[float]:
        weight, clip = self._settings.rewards[name], self._settings.clip or math.inf
        # In this order of arguments a NaN stays one, for the trainer to refuse.
        return [max(min(weight * value, clip), -clip) for value in self._raw(name, moves)]

    def _raw(self, name: RewardName, moves: Moves) -> list[float]:
        match name:
            case "exact_format":
                return [exact_format(move) for _, move in moves]
            case "near_format":
                return [near_format(move) for _, move in moves]
            case "valid_move":
                return [self._valid_move(row, move) for row, move in moves]
            case "game":
                return self._with_judge(moves, self._game(moves))

    def _valid_move(self, row: int, move: str) -> float:
        played = Episode(self._context.game, self._positions[row]).play(move)
        return -1.0 if played.facts.get("illegal") else 1.0

    def _game(self, moves: Moves) -> list[float]:
        context, settings = self._context, self._settings
        tries = [(self._positions[row], move) for row, move in moves]
        depth, ticks = settings.lookahead, settings.lookahead_ticks
        return lookahead.rewards(context.game, context.role, tries, self._lineup, depth, ticks)

    def _with_judge(self, moves: Moves, values: list[float]) -> list[float]:
        if self._judge is None:
            return values
        asked = {
            i: (self._cases[row], self._turns[row].legal.parse(move) or move)
            for i, (row, move) in enumerate(moves)
            if row in self._cases
        }
        scores = dict(zip(asked, self._judge.score(list(asked.values())), strict=True))
        self.counts.update(judged=len(scores), judge_failed=list(scores.values()).count(None))
        rows = [row for row, _ in moves]
        return blend(rows, values, scores, self._context.settings.judge.weight)


def blend(
    rows: Sequence[int], values: Sequence[float], scores: dict[int, float | None], weight: float
) -> list[float]:
    """The game's rewards, mixed with the judge's scores of the moves at some indices.

    A failed judgement counts as its group's mean, so the judge neither favours nor punishes that
    move. A group without any judgement keeps the game's rewards.
    """
    groups: dict[int, list[float]] = defaultdict(list)
    for index, score in scores.items():
        if score is not None:
            groups[rows[index]].append(score)
    blended = list(values)
    for index, score in scores.items():
        if group := groups[rows[index]]:
            opinion = fmean(group) if score is None else score
            blended[index] = (1 - weight) * values[index] + weight * opinion
    return blended
