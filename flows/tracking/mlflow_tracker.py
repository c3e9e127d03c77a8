"""MLflow as a run uses it: a store that fails costs no training, and is filled in later."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from coevo.config.plan import Job
from coevo.core import UserError
from coevo.core.redacting import without_credentials
from coevo.metrics.rows import Row
from coevo.runs.folder import Manifest
from coevo.runs.results import History, PhaseResult, StepMetrics
from flows.cli.plan import Plan
from flows.tracking.mlflow_log import MlflowLog
from flows.tracking.withholding import figures_only

Entry = Callable[[MlflowLog], None]


class MlflowTracker:
    """After a failure it tries again as each round ends, and then repeats every entry.

    The log takes nothing twice, and reads the steps that it has missed from the run folder.
    """

    def __init__(self, plan: Plan, manifest: Manifest, warn: Callable[[str], None]) -> None:
        self._plan, self._manifest, self._warn = plan, manifest, warn
        self._entries: list[Entry] = []
        self._log: MlflowLog | None = None
        self._warned = False
        self._catch_up()

    def begin(self, job: Job) -> None:
        self._enter(lambda log: log.begin(job))

    def step(self, job: Job, step: StepMetrics) -> None:
        self._send(lambda log: log.step(job, step))

    def phase(self, result: PhaseResult) -> None:
        self._enter(lambda log: log.phase(result))

    def end_round(self, results: Sequence[PhaseResult]) -> None:
        self._enter(lambda log: log.end_round(results))
        self._catch_up()

    def summary(self, history: History) -> None:
        self._enter(lambda log: log.summary(history))
        self._catch_up()

    def trial(self, rows: Sequence[Row], done: Sequence[PhaseResult]) -> None:
        self._enter(lambda log: log.trial(rows, done))
        self._catch_up()

    def abandon(self, status: str) -> None:
        self._send(lambda log: log.abandon(status))

    def _enter(self, entry: Entry) -> None:
        self._entries.append(entry)
        self._send(entry)

    def _send(self, entry: Entry) -> None:
        if self._log:
            with self._tolerating_errors():
                entry(self._log)

    def _catch_up(self) -> None:
        if self._log is None:
            with self._tolerating_errors():
                self._log = MlflowLog(self._plan, self._manifest)
                if not self._log.shares:
                    self._warn(figures_only("MLflow"))
                for entry in self._entries:
                    entry(self._log)
                if self._warned:
                    self._warn("MLflow is back, and has been filled in.")

    @contextmanager
    def _tolerating_errors(self) -> Iterator[None]:
        try:
            yield
        # Each database and artifact store behind MLflow has errors of its own.
        except Exception as error:
            if isinstance(error, UserError) and not self._entries:
                raise
            self._log = None
            cause = without_credentials(f"{type(error).__name__}: {error}")
            logging.getLogger(__name__).warning("MLflow failed: %s", cause)
            if not self._warned:
                self._warned = True
                self._warn(
                    f"MLflow cannot be written to ({cause.splitlines()[0][:160]}). The run goes "
                    "on, and fills it in when it is back. If that is after the end, repeat the "
                    f"command with run_dir={self._plan.run_dir}"
                )


@contextmanager
def mlflow_tracker(
    plan: Plan, manifest: Manifest, warn: Callable[[str], None]
) -> Iterator[MlflowTracker]:
    tracker = MlflowTracker(plan, manifest, warn)
    try:
        yield tracker
    except BaseException as error:
        tracker.abandon("FAILED" if isinstance(error, Exception) else "KILLED")
        raise
