"""A run as a Prefect flow, with a task per phase and a table per round."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from uuid import UUID

from httpx import HTTPError
from prefect import flow, get_client, task
from prefect.artifacts import create_markdown_artifact, create_table_artifact
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.filters import FlowRunFilter, FlowRunFilterId
from prefect.client.schemas.objects import State
from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker
from prefect.runtime import flow_run
from prefect.settings import PREFECT_API_URL, temporary_settings
from prefect.states import Completed

from coevo.core import UserError
from coevo.phases.plan import Job
from coevo.report.findings import Findings
from coevo.report.markdown import as_markdown
from coevo.runs.results import PhaseResult
from flows.run import Run
from flows.servers import PREFECT_URL

_RECORD_WAIT_SECONDS = 30


class PrefectTracker:
    """Flows and tasks are closures, since Prefect walks, copies and stores what it is passed.

    The flow needs the server in order to start. If it fails later, the run goes on without it.
    """

    def __init__(self, announce: Callable[[str], None]) -> None:
        self._announce = announce
        self._flow_run: UUID | None = None
        self._tasks = 0
        self._failed = False

    def flow(self, algorithm: Callable[[Run], None], run: Run) -> None:
        ending: list[BaseException | None] = []

        @flow(
            name=algorithm.__name__,
            description=algorithm.__doc__,
            flow_run_name=run.request.name.replace("{", "{{").replace("}", "}}"),
            persist_result=False,
        )
        def recorded(run_dir: str, config: dict[str, Any]) -> State[Any] | None:
            self._flow_run = UUID(flow_run.id)
            try:
                algorithm(run)
            except BaseException as error:
                ending.append(error)
                raise
            ending.append(None)
            return Completed(name="Halted", message=run.halt.outcome.note) if run.halt else None

        # Prefect reads the environment once, and each job of a sweep has a server of its own.
        with temporary_settings({PREFECT_API_URL: os.environ[PREFECT_URL]}):
            try:
                recorded(str(run.request.run_dir.absolute()), run.request.config)
            # Prefect reports a server that it cannot reach as a RuntimeError.
            except (HTTPError, RuntimeError) as error:
                if not ending:
                    raise UserError(
                        f"Prefect cannot start the run; check {PREFECT_URL}, and that its disk "
                        f"has room: {str(error).splitlines()[0]}"
                    ) from error
                if ending[0]:
                    raise ending[0] from ending[0].__cause__
                self._give_up()
            finally:
                with self._forgiving():
                    self._wait_for_records()

    def task(self, job: Job, work: Callable[[], PhaseResult]) -> PhaseResult:
        @task(
            name=job.name,
            task_run_name=f"round-{job.round}-{job.name}",
            cache_policy=NO_CACHE,
            persist_result=False,
        )
        def phase() -> PhaseResult:
            self._tasks += 1
            return work()

        return phase()

    def round_table(self, results: Sequence[PhaseResult]) -> None:
        table = [
            {
                "phase": result.name,
                "outcome": result.outcome.status,
                "seconds": round(result.seconds, 1),
                "metrics": ", ".join(f"{k} {v:.3g}" for k, v in result.outcome.metrics.items()),
                "note": result.outcome.note,
            }
            for result in results
        ]
        number = results[0].round
        if not self._failed:
            with self._forgiving():
                create_table_artifact(table, f"round-{number}", f"Phases of round {number}")

    def summary(self, findings: Findings) -> None:
        if not self._failed:
            with self._forgiving():
                create_markdown_artifact(as_markdown(findings), key="findings")

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except HTTPError:
            self._give_up()

    def _give_up(self) -> None:
        if not self._failed:
            self._announce("Prefect's server has failed. The run folder is not affected.")
        self._failed = True

    def _wait_for_records(self) -> None:
        """Task states reach the server in the background, and are lost if the process ends."""
        # Left to the exit hooks, these would retry for a minute against a server that has gone.
        APILogWorker.drain_all(timeout=_RECORD_WAIT_SECONDS)
        EventsWorker.drain_all(timeout=_RECORD_WAIT_SECONDS)
        if self._flow_run is None or self._failed:
            return
        this_run = FlowRunFilter(id=FlowRunFilterId(any_=[self._flow_run]))
        deadline = time.monotonic() + _RECORD_WAIT_SECONDS
        with get_client(sync_client=True) as client:
            while time.monotonic() < deadline:
                states: list[State[Any] | None] = []
                while page := client.read_task_runs(flow_run_filter=this_run, offset=len(states)):
                    states += [record.state for record in page]
                if sum(bool(state and state.is_final()) for state in states) >= self._tasks:
                    return
                time.sleep(0.25)
        self._announce("Prefect has not recorded every task. The run folder is not affected.")
