"""A phase's ways to search for attacks."""

from coevo.attacks.archive import ARCHIVE, Archive, Attack
from coevo.attacks.arena import Arena
from coevo.attacks.search import Search
from coevo.core import Policy, Split
from coevo.evaluation.searched import Searched, SearchSettings, search_defender
from coevo.pipeline.context import SERVED, Context
from coevo.pipeline.settings import EnvSettings
from coevo.play.episodes import Lineup
from coevo.runs.records import read_records


def can_search(env: EnvSettings) -> bool:
    return bool(env.adversary and env.success_metric)


def last_archive(context: Context) -> Archive:
    paths = [path for result in context.done if (path := result.folder / ARCHIVE).exists()]
    return Archive(read_records(paths[-1], Attack) if paths else ())


def training_search(
    context: Context, archive: Archive, seed: int, defender: Policy | None = None
) -> Search:
    """Against the job's opponent, or this `defender`. It goes on from the archive."""
    lineup = context.opponents() | ({context.settings.env.defender: defender} if defender else {})
    return Search(_arena(context, lineup), seed, archive.aged(), context.mark)


def fresh_search(
    context: Context,
    policy: str,
    sizes: SearchSettings,
    split: Split,
    proposer: Policy | None = None,
) -> Searched:
    """Of that policy of the defender's. It takes nothing from the run's adversary or archive."""
    defender = context.settings.env.defender
    lineup = {**context.lineup("trained"), **context.players}
    if policy != SERVED:
        lineup[defender] = context.model(defender, policy)
    arena, seed = _arena(context, lineup), context.settings.seed
    return search_defender(arena, policy, sizes, split, seed, proposer, context.mark)


def _arena(context: Context, lineup: Lineup) -> Arena:
    game, env = context.game, context.settings.env
    assert env.adversary
    success = next(metric for metric in game.metrics() if metric.name == env.success_metric)
    return Arena(game, env.adversary, env.defender, success, lineup, context.world)
