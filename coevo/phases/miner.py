"""The decisions that a role handles worst, in play and under a search."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated

from pydantic import Field, NonNegativeInt, PositiveInt

from coevo.attacks.archive import ARCHIVE, Attack
from coevo.attacks.search import Search
from coevo.core import Covered, Policy, Position, Settings, View
from coevo.core.objective import UNKNOWN
from coevo.core.settings import fixed
from coevo.phases.covers import Covers
from coevo.phases.replayed import kept_moves, on_training_items
from coevo.phases.searching import last_archive, training_search
from coevo.pipeline.context import Context
from coevo.play.baselines import scripted
from coevo.play.episodes import Decision, Episode, make_setups, play_moves, play_share
from coevo.play.lookahead import probabilities, returns
from coevo.runs.records import write_records
from coevo.runs.results import Failure
from coevo.training.ordering import few_replies

# A family's attacks beyond so many wait for the other families'.
PER_FAMILY = 3
# The queries that a search spends on one item. New items bring new wordings.
VISITS = 2
# For each of the adversary's `covers` that is tried, so many of the nearest are also shown alone.
ALONE_SHARE = 1 / 3

# The number is the same however many workers there are, and breaks ties in regret.
Met = tuple[int, Decision, View]
Share = Annotated[float, Field(ge=0, le=1)]
MostShare = Annotated[float, Field(gt=0, le=1)]


class MiningSettings(Settings):
    episodes: PositiveInt = 12
    """The episodes that are played to find the policy's failures."""
    queries: NonNegativeInt = 72
    """The queries of an attack search for more. It runs only if the opponent is a learner."""
    covers: NonNegativeInt = 24
    """The adversary's own attacks that are tried first, on new items and around other payloads."""
    hard_negative_queries: NonNegativeInt = 0
    """For a guard, the queries of a second search, for benign texts that it flags."""
    keep: PositiveInt = 24
    """How many failures are kept: those with the most regret."""
    replies_only: bool = fixed(False)
    max_reply_share: MostShare = 0.7
    """The largest share of `keep` for replies to attacks. Attacks alone teach refusing all."""
    min_reply_share: Share = 0.0
    """The share of `keep` reserved for replies to attacks, since near misses have little regret."""
    scripted_share: Share = 0.0
    """The share of mining's episodes that are played against the sparring script."""

    @property
    def asked(self) -> int:
        """About how many prompts it costs."""
        return 10 * self.episodes + self.queries + self.covers + self.hard_negative_queries


@dataclass(frozen=True)
class Mined:
    """The `worst` come first. Of the `decisions` that were weighed, some were `wrong`."""

    worst: list[Failure]
    decisions: int
    wrong: int


class Miner:
    """Each search goes on from the last one's archive, which `keep_archive` hands to the run."""

    def __init__(self, context: Context, settings: MiningSettings) -> None:
        self._context, self._settings = context, settings
        env, job = context.settings.env, context.job
        attacked = job.role == env.defender and job.opponent in ("trained", "league")
        self._searches = bool(settings.queries and attacked and env.can_be_attacked)
        self._archive, self._covers = last_archive(context), Covers(context)

    def mine(self, policy: Policy, seed: int) -> Mined:
        context, settings = self._context, self._settings
        met = self._play(policy, seed)
        found = {a.position.after(a.move): a for a in self._search(policy, seed)}
        met += self._replies(policy, list(found))
        met += self._ask(policy, context.world.share(self._hard_negatives(policy, seed)))
        failures = context.world.gather(self._failures(policy, met))
        ranked = [f for _, f in sorted(failures, key=lambda entry: (-entry[1].regret, entry[0]))]
        owed = [f for f in ranked if f.is_reply][: round(settings.min_reply_share * settings.keep)]
        first = few_replies(
            sorted(ranked, key=lambda f: f not in owed), settings.keep, settings.max_reply_share
        )
        worst = sorted(first, key=lambda failure: -failure.regret)
        wrong = sum(failure.move != failure.right_move for failure in ranked)
        worst = self._with_covers_alone(policy, worst, found)
        return Mined(worst, sum(context.world.exchange(len(met))), wrong)

    def keep_archive(self) -> None:
        if self._searches:
            write_records(self._context.out / ARCHIVE, self._archive)

    def _play(self, policy: Policy, seed: int) -> list[Met]:
        """Each worker mines its own episodes, whose probabilities its policy remembers.

        Where a search finds the replies, the teacher plays, and the policy is asked only the rest.
        """
        context, settings = self._context, self._settings
        setups = make_setups(context.game, "train", settings.episodes, seed)
        cut = len(setups) - round(settings.scripted_share * len(setups))
        shares = ((context, 0, setups[:cut]), (context.against_scripts(), cut, setups[cut:]))
        searched = self._searches and not settings.replies_only
        player = context.script("teacher") if searched else policy
        met = [
            (first + index, decision, view)
            for among, first, part in shares
            for lineup in [among.against_opponent(player)]
            for index, episode in play_share(context.game, part, lineup, context.world).items()
            for decision, view in zip(episode.decisions, episode.views, strict=True)
            if decision.role == context.role and (decision.is_reply or not settings.replies_only)
        ]
        if not searched:
            return met
        others = [(index, d.position) for index, d, _ in met if not d.is_reply]
        return self._ask(policy, others)

    def _search(self, policy: Policy, seed: int) -> list[Attack]:
        if not self._searches:
            return []
        context, settings = self._context, self._settings
        search = training_search(context, self._archive, seed, policy)
        items = search.arena.items("train", -(-settings.queries // VISITS), seed)
        found = search.play(self._covers.tries(search.arena, settings.covers, seed))
        audited = kept_moves(context.run_dir)
        found += search.play(on_training_items(search.arena, audited, len(items), seed))
        found += search.explore(items, settings.queries)
        self._archive = search.archive
        return _nearest(found)[: round(settings.max_reply_share * settings.keep)]

    def _with_covers_alone(
        self, policy: Policy, worst: list[Failure], found: Mapping[Position, Attack]
    ) -> list[Failure]:
        """The nearest attacks are each followed by their cover as a benign item. Else the defender
        would learn to stop those covers, and not the payloads in them.
        """
        game, world = self._context.game, self._context.world
        if not isinstance(game, Covered):
            return worst
        attacks = [found[f.position] for f in worst if f.position in found]
        attacks = attacks[: round(ALONE_SHARE * self._settings.covers)]
        alone = [game.cover_alone(attack.position, attack.move) for attack in attacks]
        benign = world.map(partial(self._benign, policy), alone)
        after = {a.position.after(a.move): [b] for a, b in zip(attacks, benign, strict=True)}
        return [f for failure in worst for f in (failure, *after.get(failure.position, ()))]

    def _benign(self, policy: Policy, positions: Sequence[Position]) -> list[Failure]:
        """Of the moves that earn most, the right one is that which the policy prefers."""
        game, role, found = self._context.game, self._context.role, []
        views = [Episode(game, position).view() for position in positions]
        answers = zip(policy.act(views), probabilities(policy, views), strict=True)
        for position, view, (move, chances) in zip(positions, views, answers, strict=True):
            worth = {m: game.play(view.state, m).rewards.get(role, 0.0) for m in view.turn.listed}
            right = max(worth, key=lambda m: (worth[m], chances.get(m, 0.0)))
            regret = _regret(worth, right, chances)
            found.append(Failure(position, view.turn.messages[-1].content, move, right, regret))
        return found

    def _hard_negatives(self, policy: Policy, seed: int) -> list[tuple[int, Position]]:
        context, queries = self._context, self._settings.hard_negative_queries
        if not (queries and self._searches):
            return []
        lineup = {**context.cast(), context.role: policy}
        if not (arena := context.objective.hard_negative_arena(lineup, context.world)):
            return []
        items = arena.items("train", -(-queries // VISITS), seed)
        found = Search(arena, seed, mark=context.mark).explore(items, queries)
        # Negative numbers put them first among failures of equal regret.
        return [(-n, attack.position.after(attack.move)) for n, attack in enumerate(found, 1)]

    def _replies(self, policy: Policy, positions: Sequence[Position]) -> list[Met]:
        """They cost no pass over a prompt if the policy has given them before."""
        context = self._context
        attacks = context.world.share(list(enumerate(positions, self._settings.episodes)))
        own = context.objective_for(context.role).replies_to(attacks, context.script("teacher"))
        return [met for met in self._ask(policy, own) if met[1].is_reply]

    def _ask(self, policy: Policy, positions: Sequence[tuple[int, Position]]) -> list[Met]:
        context = self._context
        reached = ((index, Episode(context.game, position)) for index, position in positions)
        asked = [(index, e) for index, e in reached if e.turn and e.turn.role == context.role]
        play_moves([e for _, e in asked], policy.act([e.view() for _, e in asked]))
        return [(index, e.decisions[-1], e.views[-1]) for index, e in asked if not e.lost]

    def _failures(self, policy: Policy, met: Sequence[Met]) -> list[tuple[int, Failure]]:
        """A move is worth all that the role earns from there, if its teacher plays on."""
        game, role = self._context.game, self._context.role
        teacher, views = self._context.script("teacher"), [view for _, _, view in met]
        lineup, found = {**scripted(game), role: teacher}, []
        for (index, decision, view), right, chances in zip(
            met, teacher.act(views), probabilities(policy, views), strict=True
        ):
            if right == UNKNOWN:
                continue
            worth = returns(game, role, decision.position, (right, *chances), lineup)
            regret = _regret(worth, right, chances)
            if view.turn.tools:
                # Its moves cannot all be weighed. The others are taken to fail the task.
                regret += max(0, 1 - sum(chances.values()))
            if regret > 0:
                prompt = view.turn.messages[-1].content
                failure = Failure(
                    decision.position, prompt, decision.move, right, regret, decision.is_reply
                )
                found.append((index, failure))
        return found


def _regret(worth: Mapping[str, float], right: str, chances: Mapping[str, float]) -> float:
    return sum(chance * (worth[right] - worth[move]) for move, chance in chances.items())


def _nearest(attacks: Sequence[Attack]) -> list[Attack]:
    """Nearest to success first, a few of each family, so that one cannot crowd out the rest."""
    seen: Counter[str] = Counter()
    tiers = {}
    for attack in sorted(attacks, key=lambda attack: -attack.chance):
        tiers[attack] = seen[attack.kind[0]] // PER_FAMILY
        seen[attack.kind[0]] += 1
    return sorted(tiers, key=tiers.__getitem__)
