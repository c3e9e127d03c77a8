"""Searching for attacks to train on. Each search goes on from the run's archive."""

from coevo.attacks.archive import ARCHIVE, Archive, Attack
from coevo.attacks.search import Search
from coevo.core import Policy
from coevo.pipeline.context import Context
from coevo.runs.records import read_records


def last_archive(context: Context) -> Archive:
    paths = [path for result in context.done if (path := result.folder / ARCHIVE).exists()]
    return Archive(read_records(paths[-1], Attack) if paths else ())


def training_search(
    context: Context, archive: Archive, seed: int, defender: Policy | None = None
) -> Search:
    """A search against the job's opponent, or against `defender` if that is given."""
    lineup = context.opponents() | ({context.settings.env.defender: defender} if defender else {})
    arena = context.objective.arena(lineup, context.world)
    return Search(arena, seed, archive.aged(), context.mark)
