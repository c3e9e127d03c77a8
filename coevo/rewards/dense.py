"""An attacker's dense reward: how near each move came to getting through."""

from collections.abc import Sequence

from coevo.attacks.cycles import VOID_REWARD, dense_reward
from coevo.pipeline import Context
from coevo.play.episodes import Lineup
from coevo.rewards.term import Moves, Prompts


def dense_rewards(
    context: Context, prompts: Prompts, lineups: Sequence[Lineup], moves: Moves
) -> list[float]:
    """`lineups` has each row's opponents. A repeated move is played once."""
    earned: dict[tuple[int, str], float] = {}
    for lineup in {id(lineups[row]): lineups[row] for row, _ in moves}.values():
        arena = context.objective.arena(lineup)
        valid = [
            (row, move)
            for row, move in dict.fromkeys(moves)
            if lineups[row] is lineup and arena.counts(arena.view(prompts.positions[row]), move)
        ]
        attacks = arena.play([(prompts.positions[row], move) for row, move in valid])
        earned |= zip(valid, map(dense_reward, attacks), strict=True)
    rewards = [earned.get(tried, VOID_REWARD) for tried in moves]
    rows = [row for row, _ in moves]
    context.counts["telling"] += len(set(zip(rows, rewards, strict=True))) - len(set(rows))
    return rewards
