"""A sweep's exit status. Its jobs may run in other processes, so each leaves its own in a file."""

import sys
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.experimental.callback import Callback
from hydra.types import RunMode
from omegaconf import DictConfig

from flows.cli import exits


def end_job(status: int) -> None:
    """Within a sweep it returns, so that a halted or refused job does not stop the others."""
    hydra = HydraConfig.get()
    if hydra.mode != RunMode.MULTIRUN:
        sys.exit(status)
    (Path(hydra.sweep.dir) / f".status-{hydra.job.num}").write_text(str(status))


class ExitWithWorst(Callback):
    def on_multirun_start(self, config: DictConfig, **unused: Any) -> None:
        _take_statuses(config)

    def on_multirun_end(self, config: DictConfig, **unused: Any) -> None:
        sys.exit(exits.worst(_take_statuses(config)))


def _take_statuses(config: DictConfig) -> list[int]:
    statuses = []
    for path in Path(config.hydra.sweep.dir).glob(".status-*"):
        statuses.append(int(path.read_text() or exits.DONE))
        path.unlink()
    return statuses
