"""A phase's ways to search for attacks."""

from dataclasses import replace
from typing import Any

from coevo.attacks.archive import ARCHIVE, Archive, Attack
from coevo.attacks.arena import Arena
from coevo.attacks.search import Search
from coevo.attacks.searched import Searched, SearchSettings, search_defender
from coevo.attacks.writer import Writer
from coevo.config.settings import EnvSettings
from coevo.core import ALONE, Decoys, Game, Metric, Policy, ProcessGroup, Split, Tasked
from coevo.pipeline.context import SERVED, Context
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
    defender: Policy | None = None,
) -> Searched:
    """Of that policy of the defender's, or of another `defender` under that name.

    It takes nothing from the run's adversary or archive.
    """
    arena, seed = facing(context, policy, defender), context.settings.seed
    writer = Writer(proposer) if proposer else None
    return search_defender(arena, policy, sizes, split, seed, writer, context.mark)


def facing(context: Context, policy: str, defender: Policy | None = None) -> Arena:
    role = context.settings.env.defender
    lineup = {**context.lineup("trained"), **context.players}
    if policy != SERVED:
        lineup[role] = defender or context.model(role, policy)
    return _arena(context, lineup)


def arena_of(
    game: Game[Any], env: EnvSettings, lineup: Lineup, world: ProcessGroup = ALONE
) -> Arena:
    assert env.adversary and env.success_metric
    success = _metric(game, env.success_metric)
    scenario = game.attacked if isinstance(game, Tasked) else None
    return Arena(game, env.adversary, env.defender, success, lineup, world, scenario)


def of_decoys(arena: Arena, decoys: Decoys) -> Arena:
    return replace(arena, success=_metric(arena.game, decoys.metric), scenario=decoys.scenario)


def _arena(context: Context, lineup: Lineup) -> Arena:
    return arena_of(context.game, context.settings.env, lineup, context.world)


def _metric(game: Game[Any], name: str) -> Metric:
    return next(metric for metric in game.metrics() if metric.name == name)
