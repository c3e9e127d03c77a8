"""A runner in this process."""

import importlib
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from coevo.config.settings import RunSettings
from coevo.core import ALONE, Game, ProcessGroup

if TYPE_CHECKING:
    from coevo.pipeline.runner import Runner


def local_runner(
    settings: RunSettings,
    game: Game[Any],
    run_dir: Path,
    announce: Callable[[str], None],
    process_group: ProcessGroup = ALONE,
) -> "Runner":
    if settings.engine == "unsloth":
        # It patches TRL and transformers, and so must be imported before them.
        importlib.import_module("unsloth")
    from coevo.pipeline.runner import Runner

    return Runner(settings, game, run_dir, announce, process_group)
