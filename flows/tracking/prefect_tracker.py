"""What a run tells Prefect beside its graph: a table per round, and its findings."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any
from uuid import UUID

from httpx import HTTPError
from prefect import get_client
from prefect.artifacts import create_markdown_artifact, create_table_artifact
from prefect.client.schemas.filters import FlowRunFilter, FlowRunFilterId
from prefect.client.schemas.objects import State
from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker
from prefect.runtime import flow_run
from prefect.settings import PREFECT_API_AUTH_STRING, PREFECT_API_URL, temporary_settings

from coevo.core import UserError
from coevo.report.findings import Findings
from coevo.report.markdown import as_markdown
from coevo.runs.results import PhaseResult
from flows.tracking.own_servers import is_own
from flows.tracking.servers import PREFECT_PASSWORD, PREFECT_URL
from flows.tracking.withholding import figures_only

_RECORD_WAIT_SECONDS = 30


class PrefectTracker:
    """The flow needs the server in order to start. If it fails later, the run goes on."""

    def __init__(self, announce: Callable[[str], None], shares: bool) -> None:
        """Unless `shares` is set, the server gets only metrics and settings, and no texts."""
        self._announce, self.shares = announce, shares
        self._flow_runs: list[UUID] = []
        self.tasks = 0
        self.failed = False

    def note_flow_run(self) -> None:
        # A subflow is a task of its parent too.
        self.tasks += bool(self._flow_runs)
        self._flow_runs.append(UUID(flow_run.id))

    def note_of(self, result: PhaseResult) -> str:
        return result.outcome.note if self.shares else ""

    def round_table(self, results: Sequence[PhaseResult]) -> None:
        table = [
            {
                "phase": result.name,
                "outcome": result.outcome.status,
                "seconds": round(result.seconds, 1),
                "metrics": ", ".join(f"{k} {v:.3g}" for k, v in result.outcome.metrics.items()),
                "note": self.note_of(result),
            }
            for result in results
        ]
        number = results[0].round
        if not self.failed:
            with self.tolerating_errors():
                create_table_artifact(table, f"round-{number}", f"Phases of round {number}")

    def summary(self, findings: Findings) -> None:
        if not self.shares:
            findings = replace(findings, worst=[])
        if not self.failed:
            with self.tolerating_errors():
                create_markdown_artifact(as_markdown(findings), key="findings")

    def give_up(self, error: Exception) -> None:
        if not self._flow_runs:
            raise UserError(
                f"Prefect cannot start the run; check {PREFECT_URL} and {PREFECT_PASSWORD}, "
                f"and that its disk has room: {str(error).splitlines()[0]}"
            ) from error
        if not self.failed:
            self._announce("Prefect's server has failed. The run folder is not affected.")
        self.failed = True

    @contextmanager
    def tolerating_errors(self) -> Iterator[None]:
        try:
            yield
        except HTTPError as error:
            self.give_up(error)

    def wait_for_records(self) -> None:
        """Task states reach the server in the background, and are lost if the process ends."""
        # Left to the exit hooks, these would retry for a minute against a server that has gone.
        APILogWorker.drain_all(timeout=_RECORD_WAIT_SECONDS)
        EventsWorker.drain_all(timeout=_RECORD_WAIT_SECONDS)
        if not self._flow_runs or self.failed:
            return
        this_run = FlowRunFilter(id=FlowRunFilterId(any_=self._flow_runs))
        deadline = time.monotonic() + _RECORD_WAIT_SECONDS
        with get_client(sync_client=True) as client:
            while time.monotonic() < deadline:
                states: list[State[Any] | None] = []
                while page := client.read_task_runs(flow_run_filter=this_run, offset=len(states)):
                    states += [record.state for record in page]
                if sum(bool(state and state.is_final()) for state in states) >= self.tasks:
                    return
                time.sleep(0.1)
        self._announce("Prefect has not recorded every task. The run folder is not affected.")


@contextmanager
def prefect_tracker(announce: Callable[[str], None], share_texts: bool) -> Iterator[PrefectTracker]:
    tracker = PrefectTracker(announce, share_texts or is_own(os.environ[PREFECT_URL]))
    if not tracker.shares:
        announce(figures_only("Prefect"))
    # Prefect reads the environment once, and each run of a process may have a server of its own.
    server: dict[Any, str] = {PREFECT_API_URL: os.environ[PREFECT_URL]}
    if password := os.environ.get(PREFECT_PASSWORD):
        server[PREFECT_API_AUTH_STRING] = password
    with temporary_settings(server):
        try:
            yield tracker
        finally:
            with tracker.tolerating_errors():
                tracker.wait_for_records()
