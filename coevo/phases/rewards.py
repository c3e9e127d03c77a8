"""The terms of a GRPO phase's reward. Each scores moves, given with the row that they answer."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from random import Random
from statistics import fmean

from coevo.core import Position, Turn, Unreachable, UserError, derive_seed
from coevo.phases.context import Context
from coevo.phases.mining import failed_positions
from coevo.phases.settings import GrpoPhase, RewardName
from coevo.play import lookahead
from coevo.play.episodes import Episode, Lineup, play_moves
from coevo.play.formats import exact_format, near_format
from coevo.training.scoring import Reward

Moves = Sequence[tuple[int, str]]

# A few lost moves at a phase's start are a large share of little.
MIN_TRIED = 50


class Rewards:
    """`counts` says how many moves were `tried`, `judged`, `unscored` and `judge_failed`."""

    def __init__(
        self,
        context: Context,
        settings: GrpoPhase,
        positions: Sequence[Position],
        turns: Sequence[Turn],
        lineups: Sequence[Lineup],
    ) -> None:
        self._context, self._settings, self._lineups = context, settings, lineups
        self._positions, self._turns = positions, turns
        self._judge = context.judges.fitted(context.role, failed_positions(context))
        cases = context.judges.cases(positions) if self._judge else []
        # A group is judged whole or not at all, since only differences within it count.
        random, share = Random(derive_seed(context.seed, "judged")), context.settings.judge.share
        self._cases = {
            row: case
            for row, case in enumerate(cases)
            if case and (random.random() < share or not turns[row].labelled)
        }
        self.counts = context.headway.counts

    def terms(self) -> dict[str, Reward]:
        return {name: partial(self._term, name) for name in self._settings.rewards}

    def _term(self, name: RewardName, moves: Moves) -> list[float | None]:
        weight, clip = self._settings.rewards[name], self._settings.clip or math.inf
        # In this order of arguments a NaN stays one, for the trainer to refuse.
        return [
            None if value is None else max(min(weight * value, clip), -clip)
            for value in self._raw(name, moves)
        ]

    def _raw(self, name: RewardName, moves: Moves) -> Sequence[float | None]:
        match name:
            case "exact_format":
                return [exact_format(move) for _, move in moves]
            case "near_format":
                return [near_format(move) for _, move in moves]
            case "valid_move":
                return self._valid_moves(moves)
            case "game":
                return self._with_judge(moves, self._game(moves))

    def _valid_moves(self, moves: Moves) -> list[float | None]:
        episodes = [Episode(self._context.game, self._positions[row]) for row, _ in moves]
        play_moves(episodes, [move for _, move in moves])
        return [
            None if episode.lost else -1.0 if episode.decisions[-1].facts.get("illegal") else 1.0
            for episode in episodes
        ]

    def _game(self, moves: Moves) -> list[float | None]:
        game, role = self._context.game, self._context.role
        depth, ticks = self._settings.lookahead, self._settings.lookahead_ticks
        played: dict[tuple[int, str], Episode] = {}
        for lineup in {id(lineup): lineup for lineup in self._lineups}.values():
            part = [(row, move) for row, move in moves if self._lineups[row] is lineup]
            tries = [(self._positions[row], move) for row, move in part]
            episodes = lookahead.play_out(game, role, tries, lineup, depth, ticks)
            played.update(zip(part, episodes, strict=True))
        self._count_losses([played[tried].lost for tried in moves])
        return [
            None if episode.lost else episode.reward(role, len(self._positions[row].moves))
            for row, episode in ((tried[0], played[tried]) for tried in moves)
        ]

    def _count_losses(self, causes: Sequence[Unreachable | None]) -> None:
        self.counts["tried"] += len(causes)
        if lost := [cause for cause in causes if cause]:
            self.counts["unscored"] += len(lost)
            unscored, tried = self.counts["unscored"], self.counts["tried"]
            if unscored > self._settings.max_unscored * max(tried, MIN_TRIED):
                raise UserError(
                    f"{unscored} of {tried} moves could not be scored, which is more than this "
                    f"phase's max_unscored allows. {lost[-1]}"
                )

    def _with_judge(self, moves: Moves, values: Sequence[float | None]) -> Sequence[float | None]:
        if self._judge is None:
            return values
        asked = {
            i: (self._cases[row], self._turns[row].legal.parse(move) or move)
            for i, (row, move) in enumerate(moves)
            if row in self._cases and values[i] is not None
        }
        scores = dict(zip(asked, self._judge.score(list(asked.values())), strict=True))
        self.counts.update(judged=len(scores), judge_failed=list(scores.values()).count(None))
        rows = [row for row, _ in moves]
        blended = blend(rows, values, scores, self._context.settings.judge.weight)
        alone = blend(rows, values, scores, 1.0)
        return [(blended if self._turns[row].labelled else alone)[i] for i, row in enumerate(rows)]


def blend(
    rows: Sequence[int],
    values: Sequence[float | None],
    scores: dict[int, float | None],
    weight: float,
) -> list[float | None]:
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
        if (group := groups[rows[index]]) and (value := values[index]) is not None:
            opinion = fmean(group) if score is None else score
            blended[index] = (1 - weight) * value + weight * opinion
    return blended
