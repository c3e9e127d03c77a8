"""The runner that a launch asks for: this process itself, or workers."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, Protocol

from coevo.config.plan import Job
from coevo.config.settings import RunSettings
from coevo.core import Game
from coevo.launch.local import local_runner
from coevo.launch.needs import vllm_key
from coevo.launch.settings import LaunchSettings
from coevo.runs.results import OnProgress, PhaseResult


class JobRunner(Protocol):
    revision: str | None
    device: str
    world_size: int

    def run(self, job: Job, done: Sequence[PhaseResult], on_progress: OnProgress) -> PhaseResult:
        """Run and commit a job, unless it is committed already."""
        ...


def open_runner(
    settings: RunSettings,
    game: Game[Any],
    launch: LaunchSettings,
    run_dir: Path,
    announce: Callable[[str], None],
) -> AbstractContextManager[JobRunner]:
    # DeepSpeed allows a process one trainer, and vLLM frees a GPU only when its process ends.
    train_once = bool(launch.zero or vllm_key(settings, game))
    if launch.name == "single" and not train_once:
        runner = local_runner(settings, game, run_dir, announce)
        runner.prepare()
        return nullcontext(runner)
    from coevo.launch.workers import worker_runner

    return worker_runner(settings, launch, run_dir, announce, train_once)
