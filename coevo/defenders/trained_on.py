"""What a defender was trained on, so that an audit never tests it on that."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from coevo.config.plan import build_game
from coevo.config.settings import EnvSettings, StoredSettings
from coevo.core import Game, Source, Split, UserError, declared, source_of
from coevo.core.naming import EXPORT_MARKER
from coevo.data.settings import DATA_VERSION, DataSettings
from coevo.defenders.defender import Defender
from coevo.defenders.local import LocalDefender
from coevo.models.settings import ModelSettings
from coevo.runs.folder import MANIFEST
from coevo.runs.migrate import FIRST_DATA_VERSION
from coevo.runs.records import read_json, write_json
from coevo.runs.sources import read_source
from coevo.runs.trust import check_trust

# At the top of an export, and never pushed: a hash confirms a guess at a private text.
SPLITS = ".coevo-splits.json"
_UNRECORDED = (
    "This export has no record of what it was trained on. If that was exactly this data, or none "
    "of it, its test is unseen. Otherwise audit its run, or export that again."
)


def unseen_game(
    defender: Defender, env: EnvSettings, model: ModelSettings, may_test_all: bool = False
) -> tuple[Game[Any], str]:
    """The game of `env`, in which each text that the defender has seen keeps its old split.

    Also returns a warning, or "". The game gets the tokenizer of `model`. If it `may_test_all`, a
    guard that coevo did not train is tested on every text.
    """

    def build(**changes: object) -> Game[Any]:
        return build_game(env.model_copy(update=changes), model)

    game, run, folder = build(), defender.run, defender.folder
    if not isinstance(getattr(game, "settings", None), DataSettings):
        return game, ""
    source, warning = source_of(game), ""
    if run and _digest(read_source(run.path)) == _digest(source):
        return game, ""
    known = _known_splits(folder, env.model_copy(update=FIRST_DATA_VERSION)) if folder else None
    if known is None and source and _was_split_by_rank(defender):
        as_then = source_of(build(**FIRST_DATA_VERSION))
        known, warning = as_then.splits if as_then else {}, _UNRECORDED
    if not (known or run):
        is_ours = warning or (isinstance(defender, LocalDefender) and defender.reading)
        on_all = may_test_all and source and declared(game).classifies and not is_ours
        return build(tests_on_all=True) if on_all else game, ""
    return build(data_version=DATA_VERSION, known_splits=known or {}), warning


def known_splits(defender: Defender) -> Mapping[str, Split]:
    """What its run or its export records. A pushed export records nothing."""
    return (_known_splits(defender.folder) if defender.folder else None) or {}


def export_splits(run_dir: Path, output: Path) -> None:
    (output / SPLITS).unlink(missing_ok=True)
    # The weights are exported even if an old run's data is gone.
    with suppress(UserError):
        write_json(output / SPLITS, _splits_of_run(run_dir))


def _known_splits(folder: Path, *others: EnvSettings) -> Mapping[str, Split] | None:
    """The splits that are recorded by the export or the run in which the folder lies."""
    for above in (folder, *folder.parents):
        if (above / SPLITS).is_file():
            return read_json(above / SPLITS, dict[str, Split])
        if (above / MANIFEST).is_file() and (above / "rounds").is_dir():
            return _splits_of_run(above, *others)
    return None


def _splits_of_run(run_dir: Path, *others: EnvSettings) -> Mapping[str, Split]:
    """If the run has not recorded them, its data is split again, from its own path or another."""
    began, stored = read_source(run_dir), StoredSettings.of(run_dir)
    own = stored.env.game_settings
    if not began or began.splits or not FIRST_DATA_VERSION.items() <= own.items():
        return began.splits if began else {}
    check_trust(run_dir, ["models", "code"])
    for env in (stored.env, *others):
        with suppress(UserError):
            source = source_of(build_game(env, stored.model))
            if source and source.digest == began.digest:
                return source.splits
    raise UserError(
        f"env.{began.setting}: the data has changed or moved since {run_dir} began on it, and only "
        f"that data tells what the run trained on. Put it back at {own.get(began.setting)}, and "
        f"give any other under a new name. It began with:\n{began.summary}"
    )


def _was_split_by_rank(defender: Defender) -> bool:
    """Whether an export without recorded splits comes from the first data version."""
    if isinstance(defender, LocalDefender) and defender.reading:
        return defender.reading.data_version != DATA_VERSION
    return bool(defender.folder and (defender.folder.parent / EXPORT_MARKER).is_file())


def _digest(source: Source | None) -> str:
    return source.digest if source else ""
