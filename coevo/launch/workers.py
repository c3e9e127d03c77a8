"""A runner whose jobs run in workers."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path

from torch.distributed import Store

from coevo.config.plan import Job
from coevo.config.settings import RunSettings
from coevo.core import PassingFault
from coevo.launch.machines import GENERATION, SILENT_SECONDS, Machines, other_machines
from coevo.launch.settings import LaunchSettings
from coevo.launch.store import (
    POLL_SECONDS,
    Assignment,
    Briefing,
    Feed,
    Feeds,
    Item,
    Loaded,
    hosting,
)
from coevo.launch.torchrun import torchrun
from coevo.runs.commits import committed
from coevo.runs.results import OnProgress, PhaseResult


@contextmanager
def worker_runner(
    settings: RunSettings,
    launch: LaunchSettings,
    run_dir: Path,
    announce: Callable[[str], None],
    train_once: bool,
) -> Iterator["WorkerRunner"]:
    briefing = Briefing(settings, run_dir, launch.zero, prepare=True)
    with (
        hosting(launch) as (store, address),
        other_machines(store, settings, launch, announce) as machines,
        closing(WorkerRunner(store, address, machines, launch, briefing, train_once)) as runner,
    ):
        loaded = runner.start()
        runner.revision, runner.device = loaded.revision, loaded.device
        for notice in loaded.notices:
            announce(notice)
        yield runner


class WorkerRunner:
    """Workers keep their model until one fails or, with `train_once`, until they have trained."""

    revision: str | None
    device: str

    def __init__(
        self,
        store: Store,
        address: str,
        machines: Machines,
        launch: LaunchSettings,
        briefing: Briefing,
        train_once: bool,
    ) -> None:
        self._store, self._address, self._machines = store, address, machines
        self._launch, self._briefing, self._train_once = launch, briefing, train_once
        self._workers, self._running = ExitStack(), False
        self.world_size = launch.processes

    def start(self) -> Loaded:
        generation = self._store.add(GENERATION, 1)
        self._feeds, self._running = Feeds(self._store, generation), True
        self._feeds.briefing.put(replace(self._briefing, prepare=generation == 1))
        self._workers.enter_context(torchrun(self._launch, self._address, generation, self._feeds))
        return self._take(self._feeds.loaded)

    def close(self) -> None:
        self._workers.close()
        self._running = False

    def run(
        self,
        job: Job,
        done: Sequence[PhaseResult],
        on_progress: OnProgress = lambda fraction, step: None,
    ) -> PhaseResult:
        if result := committed(self._briefing.run_dir, job.round, job.name):
            return result
        if self._briefing.zero != (zero := self._launch.zero * job.settings.shards):
            self.close()
            self._briefing = replace(self._briefing, zero=zero)
        try:
            if not self._running:
                self.start()
            self._feeds.jobs.put(Assignment(job, tuple(done)))
            while progress := self._take(self._feeds.progress):
                on_progress(progress.fraction, progress.step)
        except BaseException:
            self.close()
            raise
        result = committed(self._briefing.run_dir, job.round, job.name)
        assert result
        if self._train_once and result.adapter:
            self.close()
        return result

    def _take(self, feed: Feed[Item]) -> Item:
        while not feed.ready():
            failed = self._feeds.faults.ready()
            # A machine that is lost breaks the other workers' connections, and is the real cause.
            if lost := self._machines.silent_for(2 if failed else SILENT_SECONDS):
                raise PassingFault(
                    f"machine {lost[0]} was lost: its command ended, or its connection broke"
                )
            if failed:
                raise self._feeds.faults.take().error()
            time.sleep(POLL_SECONDS)
        return feed.take()
