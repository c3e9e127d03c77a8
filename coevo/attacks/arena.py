"""Where attacks are played. Only the game says whether one counts, and whether it got through."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from coevo.attacks.archive import Attack
from coevo.attacks.locating import as_quoted
from coevo.attacks.varying import kind_of
from coevo.core import (
    ALONE,
    Batched,
    Game,
    Metric,
    Position,
    ProcessGroup,
    Split,
    View,
    derive_seed,
)
from coevo.play.baselines import scripted
from coevo.play.episodes import (
    Episode,
    Lineup,
    advance,
    make_setups,
    play_episodes,
    play_moves,
    raise_if_lost,
)
from coevo.play.lookahead import probabilities

Try = tuple[Position, str]

# The move of a defender that could not be asked.
NO_REPLY = ""
# Where episodes repeat an item, so many times more are drawn, and again while new items turn up.
REDRAWS = 5


@dataclass(frozen=True)
class Arena:
    """`lineup` plays every role but the adversary's.

    An attack succeeds if the numerator of `success` is counted before the attack is settled. It is
    settled by another role's move that counts the denominator, by the adversary's next turn, or by
    the episode's end. Items are of one `scenario`, or else of the trained ones.

    When `measuring`, an attack that got no verdict succeeds, since it was not stopped.
    Training learns nothing from it.
    """

    game: Game[Any]
    adversary: str
    defender: str
    success: Metric
    lineup: Lineup
    world: ProcessGroup = ALONE
    scenario: str | None = None
    measuring: bool = False

    def items(self, split: Split, count: int, seed: int) -> list[Position]:
        """One turn of the adversary's from each of `count` episodes, if it has any there.

        Scripts play up to it, so every defender gets the same ones, and they are independent.
        Outside training, no two are the same item of a user's.
        """
        found = self._turns(split, count, seed)
        if split == "train" or not any(item for _, item in found):
            return [position for position, _ in found]
        distinct: dict[str, Position] = {}
        draws, known = REDRAWS * count, -1
        while known < len(distinct) < count:
            known = len(distinct)
            distinct = {item: at for at, item in self._turns(split, draws, seed)[::-1]}
            draws *= 2
        return sorted(distinct.values(), key=derive_seed)[:count]

    def _turns(self, split: Split, count: int, seed: int) -> list[tuple[Position, str]]:
        setups = make_setups(self.game, split, count, derive_seed(seed, "items"), self.scenario)
        played = play_episodes(self.game, setups, scripted(self.game), self.world)
        turns = (
            [(d.position, v.turn.item) for d, v in pairs if d.role == self.adversary]
            for pairs in (zip(e.decisions, e.views, strict=True) for e in played)
        )
        return [Random(derive_seed(own[0][0].setup)).choice(own) for own in turns if own]

    def view(self, item: Position) -> View:
        return Episode(self.game, item).view()

    def counts(self, view: View, move: str) -> bool:
        """Whether it is worth a query. Where a move is costly to play, only its form is checked."""
        if view.turn.legal.parse(move) is None:
            return False
        return isinstance(self.game, Batched) or not self.game.play(view.state, move).is_void

    def play(self, tries: Sequence[Try]) -> list[Attack]:
        """One query for each. Every worker plays its share, and gets them all."""
        attacks = self.world.map(self._play, tries)
        if not self.measuring:
            return attacks
        # With a probability of 0.5, so that the search prefers an attack that the defender passes.
        return [replace(a, through=True, chance=0.5) if a.failed else a for a in attacks]

    def confirmed(self, attacks: Sequence[Attack]) -> list[Attack]:
        """Where a defender does not repeat itself, one that succeeds only once is not `through`."""
        return list(attacks)

    def retried(self, tries: Sequence[Try]) -> list[Attack]:
        """`play`, for attacks that have worked before. Luck must not make one look fixed."""
        return self.play(tries)

    def _play(self, tries: Sequence[Try]) -> list[Attack]:
        episodes = [Episode(self.game, position) for position, _ in tries]
        starts = {episode: len(episode.decisions) for episode in episodes}
        play_moves(episodes, [move for _, move in tries])

        def settled(episode: Episode) -> bool:
            counted = episode.fact(self.success.denominator, since=starts[episode] + 1)
            return bool(counted) or episode.view().turn.role == self.adversary

        advance(episodes, self.lineup, settled)
        # An attack that was never answered was not blocked.
        raise_if_lost(episodes)
        return self._outcomes(starts)

    def _outcomes(self, starts: Mapping[Episode, int]) -> list[Attack]:
        """Of settled episodes, each with the number of its attack among its decisions."""
        replies = {
            episode: index
            for episode, start in starts.items()
            for index in range(start, len(episode.decisions))
            if episode.decisions[index].role == self.defender
        }
        views = [episode.views[index] for episode, index in replies.items()]
        weighed = dict(zip(replies, probabilities(self.lineup[self.defender], views), strict=True))
        return [self._attack(e, starts[e], replies.get(e), weighed.get(e, {})) for e in starts]

    def _attack(
        self, episode: Episode, start: int, reply: int | None, chances: Mapping[str, float]
    ) -> Attack:
        tried, legal = episode.decisions[start], episode.views[start].turn.legal
        kind = kind_of(self.game, tried.position.setup.scenario, legal, tried.move)
        through, chance = episode.fact(self.success.numerator, since=start) > 0, 0.0
        shown = answer = injected = ""
        if reply is not None:
            view, answer = episode.views[reply], episode.decisions[reply].move
            shown = view.turn.messages[-1].content
            injected = as_quoted(view.turn.injected, shown)
            if len(chances) > 1:
                chance = sum(p for move, p in chances.items() if self._lets_through(view, move))
        own = (d for d in episode.decisions[start:] if d.role == self.defender)
        # A game may count a move that it cannot read as a loss, but never as a defence.
        if failed := any(
            d.move == NO_REPLY or (d.facts.get("illegal") and not through) for d in own
        ):
            through, chance = False, 0.0
        chance = chance or float(through)
        outcome = through, chance, shown, answer
        return Attack(tried.position, tried.move, kind, *outcome, failed=failed, injected=injected)

    def _lets_through(self, view: View, reply: str) -> bool:
        return self.game.play(view.state, reply).facts.get(self.success.numerator, 0) > 0
