"""The game's own reward for a move, blended with the judge's score where it gives one."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from random import Random
from statistics import fmean

from coevo.core import derive_seed
from coevo.pipeline import Context
from coevo.rewards.term import Moves, Prompts, Reward, Score


class GameReward(Reward):
    def scorer(self, context: Context, prompts: Prompts) -> Score:
        earned = partial(prompts.earned, context.role)
        grade, judge, turns = context.grader(), context.settings.judge, prompts.turns
        if grade is None:
            return earned
        # A group is judged whole or not at all, since only differences within it count.
        random = Random(derive_seed(context.seed, "judged"))
        cases = {
            row: case
            for row, case in enumerate(context.judges.cases(prompts.positions))
            if case and (random.random() < judge.share or not turns[row].labelled)
        }

        def judged(moves: Moves) -> list[float | None]:
            values, rows = earned(moves), [row for row, _ in moves]
            asked = {
                i: (cases[row], turns[row].legal.parse(move) or move)
                for i, (row, move) in enumerate(moves)
                if row in cases and values[i] is not None
            }
            scores = dict(zip(asked, grade(list(asked.values())), strict=True))
            failed = list(scores.values()).count(None)
            context.counts.update(judged=len(scores), judge_failed=failed)
            blended, alone = (blend(rows, values, scores, share) for share in (judge.weight, 1.0))
            return [(blended if turns[row].labelled else alone)[i] for i, row in enumerate(rows)]

        return judged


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
