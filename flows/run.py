"""A run in progress: the steps that the algorithm takes, each told to whoever is watching."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from coevo.launch.runners import JobRunner
from coevo.phases.plan import Job, plan_evaluation, warm_start_name
from coevo.runs.commits import phase_folder
from coevo.runs.publish import promote
from coevo.runs.repair import repair
from coevo.runs.results import PhaseResult, StepMetrics, good_results, last_good_round
from coevo.runs.warm_starts import shared
from flows.config import Request
from flows.progress import ProgressBar
from flows.respond import respond
from flows.summary import write_summary
from flows.terminal import Terminal

if TYPE_CHECKING:
    from flows.mlflow_tracker import MlflowTracker
    from flows.prefect_tracker import PrefectTracker


@dataclass
class Run:
    request: Request
    runner: JobRunner
    prefect: "PrefectTracker"
    mlflow: "MlflowTracker"
    terminal: Terminal
    bar: ProgressBar
    done: list[PhaseResult] = field(default_factory=list)

    @property
    def halt(self) -> PhaseResult | None:
        """The gate that halted the run, if one has."""
        return next((r for r in self.done if r.outcome.status == "halted"), None)

    def phase(self, job: Job) -> None:
        self.done.append(self._task(job, good_results(self.done)))

    def _task(self, job: Job, earlier: Sequence[PhaseResult]) -> PhaseResult:
        """Run a job as a Prefect task. One that is already committed is only read."""
        last_step = 0

        def on_progress(fraction: float, step: StepMetrics | None) -> None:
            nonlocal last_step
            self.bar.advance(fraction)
            if step:
                if step.step > last_step + 1:
                    self.terminal.say(f"  {job.name} went on from step {step.step - 1}")
                self.mlflow.step(job, step)
                last_step = step.step

        for notice in repair(phase_folder(self.request.run_dir, job.round, job.name), earlier):
            self.terminal.warn(notice)
        self.bar.begin(job)
        self.mlflow.begin(job)
        with self._sharing(job):
            result = self.prefect.task(job, lambda: self.runner.run(job, earlier, on_progress))
        self.mlflow.phase(result)
        self.bar.advance(1.0)
        return result

    def _sharing(self, job: Job) -> AbstractContextManager[None]:
        request = self.request
        name = warm_start_name(request.settings, request.game, job, self.runner.revision)
        if not (request.warm_starts and name):
            return nullcontext()
        folder = phase_folder(request.run_dir, job.round, job.name)
        return shared(request.warm_starts.expanduser() / name, folder)

    def end_round(self) -> None:
        run_dir, number = self.request.run_dir, self.done[-1].round
        results = [result for result in self.done if result.round == number]
        # A resumed run passes its old rounds again, whose adapters must not replace later ones.
        if not phase_folder(run_dir, number + 1, "validation").is_dir():
            promote(run_dir, self.done)
        self.mlflow.end_round(results)
        self.prefect.round_table(results)
        self.terminal.round(results)

    def evaluate_last_good_round(self) -> None:
        last_good = last_good_round(self.done)
        job = plan_evaluation(self.request.settings, last_good)
        self.bar.skip_to([job, *self.request.responses(last_good)])
        self.phase(job)
        self.terminal.cut_off(self.done[-1:])

    def best_response(self) -> None:
        if jobs := self.request.responses(self.done[-1].round):
            respond(
                self.request.run_dir,
                self.request.settings,
                jobs,
                self.done,
                self._task,
                self.terminal,
            )

    def report(self) -> None:
        history, findings = write_summary(self.request.run_dir, self.request.settings, self.done)
        self.mlflow.summary(history)
        self.prefect.summary(findings)
        self.terminal.scores(history.eval, "Evaluation")
        self.terminal.findings(findings)
