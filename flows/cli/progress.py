"""One bar for the whole run, with the time left."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from coevo.config.plan import Job
from coevo.runs.commits import phase_folder

# Below this share of the work, the pace is mostly start-up cost.
_ENOUGH_TO_ESTIMATE = 0.02


class ProgressBar:
    """Weighs jobs by their `work`. Without a terminal, it prints a line as each job begins."""

    def __init__(self, progress: Progress, jobs: Sequence[Job], run_dir: Path) -> None:
        self._progress = progress
        self._run_dir = run_dir
        # Committed jobs cost nothing now, so they would flatter the pace.
        self._ahead = [job for job in jobs if self._is_new(job)]
        self._job: Job | None = None
        self._before = 0.0
        self._work = 0.0
        self._started: float | None = None
        self._task = progress.add_task("loading", total=1.0, left="")

    def begin(self, job: Job) -> None:
        if job == self._job:
            return
        self._job = job
        self._before += self._work
        self._work = job.settings.work if self._is_new(job) else 0.0
        if not self._work:
            return
        self._ahead = [other for other in self._ahead if other != job]
        self._started = self._started or time.monotonic()
        label = f"round {job.round} {job.name}"
        self._progress.update(self._task, description=label)
        self.advance(0.0)
        if self._progress.disable:
            self._progress.console.print(f"  {label} ... {self._left(self._before)}".rstrip())

    def advance(self, fraction: float) -> None:
        if self._work:
            done = self._before + fraction * self._work
            self._progress.update(self._task, completed=done / self._total, left=self._left(done))

    def skip_to(self, last: Sequence[Job]) -> None:
        """Forget the jobs that a halt has cancelled."""
        self._ahead = [job for job in last if self._is_new(job)]

    @property
    def _total(self) -> float:
        return self._before + self._work + sum(job.settings.work for job in self._ahead)

    def _is_new(self, job: Job) -> bool:
        return not phase_folder(self._run_dir, job.round, job.name).is_dir()

    def _left(self, done: float) -> str:
        if self._started is None or done < _ENOUGH_TO_ESTIMATE * self._total:
            return ""
        minutes = (time.monotonic() - self._started) / done * (self._total - done) / 60
        return "under 1 min left" if minutes < 1 else f"about {minutes:.0f} min left"


@contextmanager
def progress_bar(console: Console, jobs: Sequence[Job], run_dir: Path) -> Iterator[ProgressBar]:
    progress = Progress(
        TextColumn("{task.description:<28}", markup=False),
        BarColumn(),
        TextColumn("{task.percentage:>3.0f}%"),
        TimeElapsedColumn(),
        TextColumn("{task.fields[left]}"),
        console=console,
        disable=not console.is_interactive,
        transient=True,
        refresh_per_second=2,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    with progress:
        yield ProgressBar(progress, jobs, run_dir)
