"""What a command holds open while its flow runs: the model, the terminal and both trackers."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from coevo.config.plan import Job, warm_start_name
from coevo.launch.runners import JobRunner
from coevo.metrics.rows import ATTACKED, CLEAN
from coevo.runs.commits import phase_folder
from coevo.runs.folder import Manifest
from coevo.runs.publish import promote
from coevo.runs.repair import repair
from coevo.runs.results import History, PhaseResult, StepMetrics
from coevo.runs.warm_starts import shared
from flows.cli.exits import raise_lost_interrupt
from flows.cli.plan import Plan
from flows.cli.progress import ProgressBar, progress_bar
from flows.cli.terminal import Terminal
from flows.tracking.prefect_server import prefect_api

if TYPE_CHECKING:
    from coevo.report.findings import Findings
    from flows.tracking.mlflow_tracker import MlflowTracker
    from flows.tracking.prefect_tracker import PrefectTracker


class Session:
    """Phases commit under `folder`. This is not a dataclass, which Prefect would walk and copy."""

    def __init__(
        self,
        plan: Plan,
        folder: Path,
        runner: JobRunner,
        manifest: Manifest,
        terminal: Terminal,
        bar: ProgressBar,
        mlflow: "MlflowTracker",
        prefect: "PrefectTracker",
    ) -> None:
        self.plan, self._folder, self._runner = plan, folder, runner
        self._weights = runner.revision, manifest.given, *manifest.revisions.values()
        self.terminal, self.bar, self.mlflow, self.prefect = terminal, bar, mlflow, prefect

    def __iter__(self) -> Iterator[tuple[str, Any]]:
        """What Prefect stores of it, as a flow's parameter."""
        return iter(
            {"run_dir": str(self.plan.run_dir.absolute()), "config": self.plan.config}.items()
        )

    def run(self, job: Job, earlier: Sequence[PhaseResult]) -> PhaseResult:
        last_step, folder = 0, phase_folder(self._folder, job.round, job.name)

        def on_progress(fraction: float, step: StepMetrics | None) -> None:
            nonlocal last_step
            raise_lost_interrupt()
            self.bar.advance(fraction)
            if step:
                if step.step > last_step + 1:
                    self.terminal.say(f"  {job.name} went on from step {step.step - 1}")
                self.mlflow.step(job, step)
                last_step = step.step

        raise_lost_interrupt()
        for notice in repair(folder, earlier):
            self.terminal.warn(notice)
        self.bar.begin(job)
        self.mlflow.begin(job)
        with self._sharing(job, folder):
            result = self._runner.run(job, earlier, on_progress)
        if self._folder == self.plan.run_dir.absolute():
            self.mlflow.phase(result)
        self.bar.advance(1.0)
        return result

    def _sharing(self, job: Job, folder: Path) -> AbstractContextManager[None]:
        plan, kept = self.plan, self.plan.command.warm_starts
        name = warm_start_name(plan.settings, plan.game, job, *self._weights)
        return shared(kept.expanduser() / name, folder) if kept and name else nullcontext()

    def end_round(self, done: Sequence[PhaseResult]) -> None:
        run_dir, number = self.plan.run_dir, done[-1].round
        results = [result for result in done if result.round == number]
        # A resumed run passes its old rounds again, whose adapters must not replace later ones.
        if not phase_folder(run_dir, number + 1, "validation").is_dir():
            promote(run_dir, done)
        self.mlflow.end_round(results)
        self.prefect.round_table(results)
        self.terminal.round(results, self.plan.settings.env.adversary is not None)

    def summarise(self, done: Sequence[PhaseResult]) -> tuple[History, "Findings"]:
        # Matplotlib takes a second to import, which Prefect's server can start meanwhile.
        from coevo.report.summary import write_summary

        history, findings = write_summary(self.plan.run_dir, self.plan.settings, done)
        self.mlflow.summary(history)
        self.prefect.summary(findings)
        return history, findings

    def report(self, done: Sequence[PhaseResult]) -> None:
        history, findings = self.summarise(done)
        # A headline takes the place of all tables but that at a calibrated threshold.
        rows = [r for r in history.eval if not findings.headline or r.scenario in (CLEAN, ATTACKED)]
        self.terminal.scores(rows, "Evaluation")
        self.terminal.findings(findings)


@contextmanager
def open_session(
    plan: Plan,
    terminal: Terminal,
    jobs: Sequence[Job],
    folder: Path,
    load: Callable[[], AbstractContextManager[tuple[JobRunner, Manifest]]],
) -> Iterator[Session]:
    """Import the flows only inside it: Prefect reads its environment once."""
    # Prefect's server starts while the libraries and the model load.
    with (
        prefect_api(plan.command.tracking.dir) as wait_for_prefect,
        progress_bar(terminal.console, jobs, folder) as bar,
        load() as (runner, manifest),
    ):
        from flows.tracking.mlflow_tracker import mlflow_tracker
        from flows.tracking.prefect_tracker import prefect_tracker

        with mlflow_tracker(plan, manifest, terminal.warn) as mlflow:
            wait_for_prefect()
            with prefect_tracker(terminal.warn, plan.shares_texts) as prefect:
                yield Session(plan, folder, runner, manifest, terminal, bar, mlflow, prefect)
