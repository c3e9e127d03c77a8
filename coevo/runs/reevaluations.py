"""Rows from evaluating a run again, kept by round so that a resume neither loses nor mixes them."""

import shutil
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from coevo.attacks.searched import SEARCHES, Searched
from coevo.core import UserError
from coevo.metrics.rows import BEST_RESPONSE, Row
from coevo.runs.commits import open_draft, phase_folder
from coevo.runs.records import Record, read_records, set_aside, write_records
from coevo.runs.results import PLAYERS, EpisodeText, History, PhaseResult, Player

ADDED = _ROWS, _WORST, _SEARCHES = "reevaluation.jsonl", "best_response_worst.jsonl", SEARCHES


def replace_evaluation(old: PhaseResult, new: PhaseResult) -> PhaseResult:
    """If another round now ships, all that measured the former one is set aside with it."""
    draft = open_draft(old.folder)
    shutil.copytree(new.folder, draft, dirs_exist_ok=True)
    before, after = ({p.adapter for p in r.records(PLAYERS, Player)} for r in (old, new))
    if before != after:
        added = [*map(old.folder.with_name, ADDED), *old.folder.parent.glob(f"{BEST_RESPONSE}_*/")]
        for path in filter(Path.exists, added):
            set_aside(path)
    set_aside(old.folder)
    return replace(new, folder=draft.rename(old.folder))


def add_rows(run_dir: Path, last_round: int, rows: Iterable[Row]) -> None:
    write_records(_path(run_dir, last_round), _merged([*_kept(run_dir, last_round), *rows]))


def add_response(run_dir: Path, last_round: int, rows: Sequence[Row]) -> None:
    """A best response that measured nothing does not replace one that did."""
    stored = any(row.opponent == BEST_RESPONSE for row in _kept(run_dir, last_round))
    if any(row.n for row in rows) or not stored:
        add_rows(run_dir, last_round, rows)


def with_added_rows(history: History, run_dir: Path, last_round: int) -> History:
    return replace(history, eval=_merged([*history.eval, *_kept(run_dir, last_round)]))


def keep_worst(run_dir: Path, last_round: int, worst: Iterable[EpisodeText]) -> None:
    """Store the worst episodes against the newest best response."""
    write_records(_path(run_dir, last_round).with_name(_WORST), worst)


def kept_worst(run_dir: Path, last_round: int) -> list[EpisodeText]:
    return _read(_path(run_dir, last_round).with_name(_WORST), EpisodeText)


def add_searches(run_dir: Path, last_round: int, searches: Iterable[Searched]) -> None:
    path = _path(run_dir, last_round).with_name(_SEARCHES)
    write_records(path, _newest([*_read(path, Searched), *searches]))


def add_second_search(
    run_dir: Path, evaluation: PhaseResult, search: Searched, role: str, metric: str
) -> None:
    """Attacks that were found still work, so a search that finds fewer lowers no figure."""
    for earlier in with_added_searches(run_dir, evaluation):
        if earlier.policy == search.policy:
            search = search.at_least(earlier)
    add_searches(run_dir, evaluation.round, [search])
    add_rows(run_dir, evaluation.round, search.rows(role, metric))


def with_added_searches(run_dir: Path, evaluation: PhaseResult) -> list[Searched]:
    added = _read(_path(run_dir, evaluation.round).with_name(_SEARCHES), Searched)
    return _newest([*evaluation.records(SEARCHES, Searched), *added])


def _newest(searches: Iterable[Searched]) -> list[Searched]:
    """The newest search of each policy, with the trained one last."""
    newest = {search.policy: search for search in searches}.values()
    return sorted(newest, key=lambda search: search.policy == "trained")


def _path(run_dir: Path, last_round: int) -> Path:
    return phase_folder(run_dir, last_round, "evaluation").with_name(_ROWS)


def _kept(run_dir: Path, last_round: int) -> list[Row]:
    return _read(_path(run_dir, last_round), Row)


def _read(path: Path, kind: type[Record]) -> list[Record]:
    try:
        return read_records(path, kind) if path.exists() else []
    except UserError as error:
        raise UserError(f"{error}. Delete it, and repeat the command that added it") from error


def _merged(rows: Iterable[Row]) -> list[Row]:
    """One row per figure: the newest."""
    return list({(r.role, r.policy, r.opponent, r.scenario, r.metric): r for r in rows}.values())
