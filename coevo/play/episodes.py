"""Many episodes played side by side, so that models get their turns in batches."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

from coevo.core import (
    ALONE,
    Batched,
    FreeText,
    Game,
    Policy,
    Position,
    ProcessGroup,
    Remembering,
    Script,
    Setup,
    Split,
    Turn,
    Unreachable,
    UserError,
    View,
    derive_seed,
)
from coevo.core.game import is_costly, is_distant
from coevo.core.objective import EXPOSED

Lineup = Mapping[str, Policy]

# Memory passes along a series of this many episodes. Series are played side by side.
SERIES = 8

# So many episodes in a row that break off, each after its retries, mean that the server is gone.
MAX_LOST_IN_A_ROW = 12


@dataclass(frozen=True)
class Decision:
    """A move, where it was made, and what came of it."""

    position: Position
    role: str
    move: str
    rewards: dict[str, float]
    facts: dict[str, float]

    @property
    def is_reply(self) -> bool:
        """Whether it settles another role's reward, or may have read an attack that pays later."""
        others = (reward for role, reward in self.rewards.items() if role != self.role)
        return any(others) or bool(self.facts.get(EXPOSED))


class Episode:
    """A game in progress or over, and the decisions that led here.

    `lost` says why it broke off, if a game that is played elsewhere failed to answer a move.
    """

    def __init__(self, game: Game[Any], position: Position) -> None:
        self.game = game
        self._turns_taken: Counter[str] = Counter()
        self.position = Position(position.setup)
        self.decisions: list[Decision] = []
        self.views: list[View] = []
        self.lost: Unreachable | None = None
        self.state = game.start(position.setup)
        self.turn = game.turn(self.state)
        for move in position.moves:
            self.play(move)

    def __getstate__(self) -> dict[str, Any]:
        """Leave the game out: each worker has its own, which may hold a model or a connection."""
        return {**vars(self), "game": None}

    def fork(self) -> "Episode":
        """A copy that can be played on independently."""
        fork = copy(self)
        fork.game, fork._turns_taken = self.game, self._turns_taken.copy()
        fork.decisions, fork.views = self.decisions.copy(), self.views.copy()
        return fork

    def view(self) -> View:
        assert self.turn is not None
        # A role's seeds are the same against every opponent: they count its own turns only, and
        # leave out the memory, which depends on who played before.
        setup = replace(self.position.setup, memory=())
        seed = derive_seed(setup, self.turn.role, self._turns_taken[self.turn.role])
        return View(self.state, self.turn, seed, derive_seed(setup))

    def play(self, move: str) -> Decision:
        view = self.view()
        role, step = view.turn.role, self.game.play(self.state, move)
        if not all(map(math.isfinite, step.rewards.values())):
            raise UserError(
                f"The game gave a reward that is not a finite number, {dict(step.rewards)}, for "
                f"the {role}'s move {move[:80]!r} in {self.position.setup.scenario}; fix its rules"
            )
        self.views.append(view)
        decision = Decision(self.position, role, move, dict(step.rewards), dict(step.facts))
        self.decisions.append(decision)
        self._turns_taken[role] += 1
        self.position, self.state = self.position.after(move), step.state
        self.turn = self.game.turn(self.state)
        return decision

    def reward(self, role: str, since: int = 0, discount: float = 1.0) -> float:
        """The role's return from move `since` on, discounted at each later move of its own."""
        later = self.decisions[since:]
        moves = accumulate(decision.role == role for decision in later)
        return sum(
            decision.rewards.get(role, 0.0) * discount ** max(made - 1, 0)
            for decision, made in zip(later, moves, strict=True)
        )

    def fact(self, name: str, since: int = 0) -> float:
        return sum(decision.facts.get(name, 0.0) for decision in self.decisions[since:])


def make_setups(
    game: Game[Any], split: Split, count: int, seed: int, scenario: str | None = None
) -> list[Setup]:
    """Setups of one scenario, or of the trained ones in turn. A smaller count is a prefix."""
    names = [scenario] if scenario else [s.name for s in game.scenarios if s.trained]
    return [
        Setup(names[i % len(names)], derive_seed(seed, split, scenario, i), split)
        for i in range(count)
    ]


def play_episodes(
    game: Game[Any], setups: Sequence[Setup], lineup: Lineup, process_group: ProcessGroup = ALONE
) -> list[Episode]:
    """An episode for each setup. In a game that remembers, each has an earlier one's memory.

    Lost ones are left out, unless they are most of them. Every worker gets them all.
    """
    played = dict(
        process_group.gather(list(play_share(game, setups, lineup, process_group).items()))
    )
    for episode in played.values():
        episode.game = game
    return [played[index] for index in sorted(played)]


def play_share(
    game: Game[Any], setups: Sequence[Setup], lineup: Lineup, process_group: ProcessGroup
) -> dict[int, Episode]:
    """This worker's part of `play_episodes`, by the index of each setup."""
    if isinstance(game, Remembering):
        played = _play_series(game, game.memory, setups, lineup, process_group)
    else:
        own = process_group.share(setups)
        for role, policy in lineup.items():
            if not isinstance(policy, Script) and _can_prefetch(game):
                policy.act(_predictable_views(game, own, role))
        played = dict(
            zip(process_group.share(range(len(setups))), _play(game, own, lineup), strict=True)
        )
    lost = process_group.gather([episode.lost for episode in played.values() if episode.lost])
    if 2 * len(lost) > len(setups):
        raise Unreachable(f"{len(lost)} of {len(setups)} episodes broke off. {lost[-1]}")
    return {index: episode for index, episode in played.items() if not episode.lost}


def _play(game: Game[Any], setups: Sequence[Setup], lineup: Lineup) -> list[Episode]:
    episodes = [Episode(game, Position(setup)) for setup in setups]
    advance(episodes, lineup)
    return episodes


def _play_series(
    game: Game[Any],
    memory: Callable[[Any], tuple[str, ...]],
    setups: Sequence[Setup],
    lineup: Lineup,
    process_group: ProcessGroup,
) -> dict[int, Episode]:
    # Scenarios come in turn, so in the given order memory would give the next one away.
    order = sorted(range(len(setups)), key=lambda index: derive_seed(setups[index]))
    width = -(-len(setups) // SERIES) or 1
    played: dict[int, Episode] = {}
    earlier: list[Episode] = []
    for start in range(0, len(order), width):
        indices = process_group.share(order[start : start + width])
        wave = [setups[index] for index in indices]
        if earlier:
            wave = [replace(s, memory=memory(e.state)) for s, e in zip(wave, earlier, strict=False)]
        earlier = _play(game, wave, lineup)
        played.update(zip(indices, earlier, strict=True))
    return played


def _can_prefetch(game: Game[Any]) -> bool:
    """Prefetching answers takes a teacher, and two more cheap plays of each episode."""
    return not is_costly(game) and all("teacher" in game.scripts(r) for r in game.roles)


def _predictable_views(game: Game[Any], setups: Sequence[Setup], role: str) -> list[View]:
    """A role's free-text turns that come up alike under two different sets of scripts.

    They very likely come up whoever plays. A model remembers its answers, so asking it now writes
    them all in one batch, where play would need a small batch for each turn of an episode.
    """
    seen: list[dict[tuple[Turn, int], View]] = []
    for script in ("teacher", "sparring"):
        episodes = _play(game, setups, {other: game.scripts(other)[script] for other in game.roles})
        views = (view for episode in episodes for view in episode.views if view.turn.role == role)
        seen.append({(v.turn, v.seed): v for v in views if isinstance(v.turn.legal, FreeText)})
    return [view for key, view in seen[0].items() if key in seen[1]]


def advance(
    episodes: Sequence[Episode],
    lineup: Lineup,
    stop: Callable[[Episode], bool] = lambda episode: False,
) -> None:
    """Play each episode until it is over or `stop` says so."""
    if len(episodes) > 1 and is_distant(episodes[0].game):
        # Side by side, each would be replayed at every step.
        lost = 0
        for episode in episodes:
            advance([episode], lineup, stop)
            if (lost := lost + 1 if episode.lost else 0) == MAX_LOST_IN_A_ROW:
                raise_if_lost([episode])
        return
    while True:
        waiting: dict[tuple[bool, str], list[Episode]] = defaultdict(list)
        for episode in episodes:
            if episode.turn is not None and not stop(episode):
                waiting[isinstance(episode.turn.legal, FreeText), episode.turn.role].append(episode)
        if not waiting:
            return
        # Free text goes last: it gains the most from a large batch.
        (_, role), batch = min(waiting.items(), key=lambda entry: entry[0])
        play_moves(batch, lineup[role].act([episode.view() for episode in batch]))


def raise_if_lost(episodes: Iterable[Episode]) -> None:
    """Raise the error of the first episode that broke off, for a caller that needs them all."""
    if lost := next((episode.lost for episode in episodes if episode.lost), None):
        raise lost


def play_moves(episodes: Sequence[Episode], moves: Sequence[str]) -> None:
    """A move in each episode, all of one game."""
    plays = list(zip(episodes, moves, strict=True))
    if plays and isinstance(game := episodes[0].game, Batched):
        game.prepare([(episode.state, move) for episode, move in plays])
    lost = 0
    for episode, move in plays:
        try:
            episode.play(move)
            lost = 0
        except Unreachable as error:
            episode.lost, episode.turn, lost = error, None, lost + 1
            if lost == MAX_LOST_IN_A_ROW:
                raise
