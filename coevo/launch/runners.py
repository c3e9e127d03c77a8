"""The runner that a launch asks for: this process itself, or new workers for each phase."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

from coevo.core import Game
from coevo.launch.crew import Crew
from coevo.launch.links import Event, Link, Loaded, Order, Progress, listen
from coevo.launch.local import local_runner
from coevo.launch.machines import other_machines
from coevo.launch.needs import vllm_key
from coevo.launch.settings import LaunchSettings
from coevo.phases.plan import Job
from coevo.phases.settings import RunSettings
from coevo.runs.commits import committed
from coevo.runs.folder import LOG
from coevo.runs.results import OnProgress, PhaseResult


class JobRunner(Protocol):
    revision: str | None
    device: str
    world_size: int

    def run(self, job: Job, done: Sequence[PhaseResult], on_progress: OnProgress) -> PhaseResult:
        """Run and commit a job, unless it is committed already."""
        ...


@contextmanager
def open_runner(
    settings: RunSettings,
    game: Game[Any],
    launch: LaunchSettings,
    run_dir: Path,
    announce: Callable[[str], None],
) -> Iterator[JobRunner]:
    # vLLM gives a GPU's memory back only when its process ends.
    if launch.name == "single" and not vllm_key(settings, game):
        runner = local_runner(settings, game, run_dir, announce)
        runner.load_embedders()
        yield runner
        return
    crew = Crew(settings, launch, run_dir / LOG)
    with other_machines(crew, announce) as machines:
        yield WorkerRunner(crew, machines, run_dir, announce)


class WorkerRunner:
    def __init__(
        self, crew: Crew, machines: Sequence[Link], run_dir: Path, announce: Callable[[str], None]
    ) -> None:
        self._crew, self._machines, self._run_dir = crew, machines, run_dir
        # Workers load everything once now, so that a wrong name fails before any training.
        events: list[Event] = []
        self._carry_out(Order(run_dir), events.append)
        (loaded,) = (event for event in events if isinstance(event, Loaded))
        self.revision, self.device = loaded.revision, loaded.device
        self.world_size = loaded.world_size
        for notice in loaded.notices:
            announce(notice)

    def run(
        self,
        job: Job,
        done: Sequence[PhaseResult],
        on_progress: OnProgress = lambda fraction, step: None,
    ) -> PhaseResult:
        def on_event(event: Event) -> None:
            if isinstance(event, Progress):
                on_progress(event.fraction, event.step)

        if not committed(self._run_dir, job.round, job.name):
            self._carry_out(Order(self._run_dir, job, tuple(done)), on_event)
        result = committed(self._run_dir, job.round, job.name)
        assert result
        return result

    def _carry_out(self, order: Order, on_event: Callable[[Event], None]) -> None:
        for machine in self._machines:
            machine.send(order)
        with self._crew.at_work(order) as workers:
            for event in listen([*workers, *self._machines]):
                on_event(event)
