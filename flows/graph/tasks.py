"""A phase as a Prefect task, and flows that outlast their server."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from httpx import HTTPError
from prefect import flow, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State
from prefect.exceptions import FailedRun
from prefect.runtime import task_run
from prefect.states import Failed

from coevo.config.plan import Job
from coevo.core import PassingFault
from coevo.runs.results import PhaseResult, good_results
from flows.graph.session import Session
from flows.tracking.withholding import Withheld, original, withholding

Arguments = ParamSpec("Arguments")
Ended = TypeVar("Ended")
Body = Callable[Concatenate[Session, Arguments], Ended]

HALTED = "Halted"


class Done:
    """The results so far, and the states of the tasks that gave them.

    Prefect follows a state into another flow, and a bare result only within its own. The slots
    keep it from storing them all with each round.
    """

    __slots__ = ("__weakref__", "results", "states")

    def __init__(
        self, results: Sequence[PhaseResult] = (), states: dict[Any, State[Any]] | None = None
    ) -> None:
        self.results, self.states = list(results), states or {}

    @property
    def halt(self) -> PhaseResult | None:
        """The gate that halted the run, if one has."""
        return next((r for r in self.results if r.outcome.status == "halted"), None)

    def without(self, role: str | None) -> "Done":
        return Done([r for r in good_results(self.results) if r.role != role], self.states)


def _is_transient(task: Any, run: Any, state: State[Any]) -> bool:
    return isinstance(original(state.data), PassingFault)


@task(cache_policy=NO_CACHE, persist_result=False, retry_condition_fn=_is_transient)
def phase(session: Session, job: Job, reads: list[PhaseResult]) -> PhaseResult | State[Any]:
    """Run a phase from its checkpoint, if it has one. One that is committed is only read."""
    with withholding(session.prefect.shares):
        try:
            result = session.run(job, reads)
        except PassingFault as fault:
            if delays := session.plan.command.retry_delays[task_run.run_count - 1 :]:
                session.terminal.warn(f"  {job.name}: {fault}\n  Trying again in {delays[0]:g} s.")
            raise
    if result.outcome.status == "halted":
        return Failed(name=HALTED, message=session.prefect.note_of(result), data=result)
    return result


def play(session: Session, job: Job, done: Done) -> Done:
    """A phase reads every good result before it: adapters, records, and what models answered."""
    delays = session.plan.command.retry_delays
    named = phase.with_options(
        name=job.name,
        task_run_name=f"round-{job.round}-{job.name}".replace("{", "{{").replace("}", "}}"),
        retries=len(delays),
        retry_delay_seconds=delays or 0,
    )
    reads: Any = [done.states.get(result.folder, result) for result in good_results(done.results)]
    session.prefect.tasks += 1
    state = named(session, job, reads, wait_for=[done], return_state=True)
    try:
        result: Any = state.result(raise_on_failure=state.name != HALTED)
    except Withheld as withheld:
        raise withheld.error from withheld.error.__cause__
    return Done([*done.results, result], {**done.states, result.folder: state})


def recorded_flow(
    name: str, run_name: str
) -> Callable[[Body[Arguments, Ended]], Body[Arguments, Ended]]:
    """Prefect's `flow`, which shows a halt as one. If the server fails, the run goes on."""

    def decorate(body: Body[Arguments, Ended]) -> Body[Arguments, Ended]:
        def call(session: Session, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Ended:
            ended = Future[Ended]()

            @flow(
                name=name, flow_run_name=run_name, persist_result=False, validate_parameters=False
            )
            @wraps(body)
            def recorded(*args: Any, **kwargs: Any) -> Any:
                session.prefect.note_flow_run()
                with withholding(session.prefect.shares):
                    try:
                        ended.set_result(done := body(*args, **kwargs))
                    except BaseException as error:
                        ended.set_exception(error)
                        raise
                halt = done.halt if isinstance(done, Done) else None
                return Failed(name=HALTED, message=session.prefect.note_of(halt)) if halt else done

            try:
                if not session.prefect.failed:
                    recorded(session, *args, **kwargs)
            except (FailedRun, Withheld):
                if not ended.done():
                    raise
            # Prefect reports a server that it cannot reach as a RuntimeError.
            except (HTTPError, RuntimeError) as error:
                if not (ended.done() and ended.exception() is error):
                    session.prefect.give_up(error)
            return ended.result() if ended.done() else body(session, *args, **kwargs)

        return call

    return decorate
