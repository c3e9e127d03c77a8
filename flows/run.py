"""A run in progress: the steps that the algorithm takes, each told to whoever is watching."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from coevo.launch.runners import JobRunner
from coevo.phases.plan import Job, plan_evaluation
from coevo.runs.publish import promote
from coevo.runs.results import PhaseResult, StepMetrics, good_results
from flows.config import Request
from flows.progress import ProgressBar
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
        """Run a job as a Prefect task. One that is already committed is only read."""

        def on_progress(fraction: float, step: StepMetrics | None) -> None:
            self.bar.advance(fraction)
            if step:
                self.mlflow.step(job, step)

        self.bar.begin(job)
        self.mlflow.begin(job)
        earlier = good_results(self.done)
        result = self.prefect.task(job, lambda: self.runner.run(job, earlier, on_progress))
        self.done.append(result)
        self.mlflow.phase(result)
        self.bar.advance(1.0)

    def end_round(self) -> None:
        results = [result for result in self.done if result.round == self.done[-1].round]
        promote(self.request.run_dir, self.done)
        self.mlflow.end_round(results)
        self.prefect.round_table(results)
        self.terminal.round(results)

    def evaluate_last_good_round(self) -> None:
        last_good = max((result.round for result in good_results(self.done)), default=0)
        job = plan_evaluation(self.request.settings, last_good)
        self.bar.skip_to(job)
        self.phase(job)

    def report(self) -> None:
        history = write_summary(self.request.run_dir, self.request.settings, self.done)
        self.mlflow.summary(history)
        self.terminal.scores(history.eval, "Evaluation")
