"""Whether a game's rewards are delayed or constant, as its scripts' episodes show."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from coevo.core import Batched, Game, Position, declared
from coevo.core.game import is_costly, is_void
from coevo.play.baselines import script, scripted
from coevo.play.episodes import Episode, advance, make_setups

# The episodes that are played with each script.
EPISODES, COSTLY_EPISODES = 12, 2


@dataclass(frozen=True)
class RewardTiming:
    """Rewards are `late` if a move's own reward says little of its value.

    They are `flat` if every episode earned the same, although every listed move or tool could be
    tried.
    """

    late: bool
    flat: bool


def reward_timing(game: Game[Any], role: str) -> RewardTiming:
    """Late means that only the others' moves pay, or that before the role's last move, all earn
    the same or none earns anything. Illegal moves are left out.
    """
    if declared(game).multi_turn:
        return RewardTiming(late=True, flat=False)
    setups, episodes = make_setups(game, "train", EPISODES, 0), []
    # A costly game is played only until its episodes have differed.
    size = COSTLY_EPISODES if is_costly(game) else EPISODES
    for start in range(0, COSTLY_EPISODES if isinstance(game, Batched) else EPISODES, size):
        for name in dict.fromkeys((*game.scripts(role), "random")):
            lineup = {**scripted(game), role: script(game, role, name)}
            own = [Episode(game, Position(setup)) for setup in setups[start : start + size]]
            advance(own, lineup)
            episodes += own
        if not (found := _read(episodes, role)).flat:
            break
    return found


def _read(episodes: Sequence[Episode], role: str) -> RewardTiming:
    early, last, others, listed = set[float](), set[float](), set[float](), True
    for episode in episodes:
        own = [decision for decision in episode.decisions if decision.role == role]
        for decision, view in zip(episode.decisions, episode.views, strict=True):
            listed &= decision.role != role or bool(view.turn.listed or view.turn.tools)
            if not is_void(decision.facts):
                among = others if decision.role != role else last if decision is own[-1] else early
                among.add(decision.rewards.get(role, 0.0))
    unpaid = early | last <= {0} and any(others)
    late = len(early) == 1 or bool(early and last and max(early) <= 0 < max(last))
    flat = len(early | last) == 1 and len({episode.reward(role) for episode in episodes}) == 1
    return RewardTiming(unpaid or late, flat and listed and not any(e.lost for e in episodes))
