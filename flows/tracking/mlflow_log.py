"""A run in MLflow: a parent run, and a child run per round."""

import re
import time
from collections.abc import Mapping, Sequence

from mlflow.entities import Metric, Param
from mlflow.entities import Run as Record

from coevo.config.plan import Job
from coevo.metrics.rows import Row
from coevo.report.page import CURVE, REPORT
from coevo.runs.commits import RESULT
from coevo.runs.folder import CONFIG, MANIFEST, Manifest, flatten
from coevo.runs.publish import HISTORY
from coevo.runs.results import History, PhaseResult, StepMetrics
from coevo.runs.trust import ADOPTED
from flows.cli.plan import Plan
from flows.tracking.mlflow_store import open_experiment, stays_here


class MlflowLog:
    """Finds its runs by tag, so that a resumed run continues them and logs no step twice.

    Ids are always explicit: MLflow's active run would follow MLFLOW_RUN_ID.
    """

    def __init__(self, plan: Plan, manifest: Manifest) -> None:
        tracking = plan.command.tracking
        self._plan = plan
        self._client, self._experiment = open_experiment(tracking.dir, tracking.experiment)
        self._id = manifest.id
        self._children: dict[int, str] = {}
        self._running: set[str] = set()
        self._logged: set[tuple[str, str]] = set()
        self._steps: set[int] = set()
        self._places: dict[str, str] = {}
        self._parent = self._open("all", plan.name, {})
        self._client.set_tag(self._parent, "coevo.run_dir", str(plan.run_dir.absolute()))
        self._client.set_tag(self._parent, "coevo.rounds", plan.settings.rounds)
        for name in (CONFIG, MANIFEST):
            self._client.log_artifact(self._parent, str(plan.run_dir / name))

    @property
    def shares(self) -> bool:
        """Whether MLflow may be sent texts and adapters, and not only metrics and settings."""
        return self._plan.shares_texts or all(map(stays_here, self._places.values()))

    def begin(self, job: Job) -> None:
        self._steps = set()
        if job.settings.kind == "evaluation":
            return
        if job.round not in self._children:
            tags = {"mlflow.parentRunId": self._parent}
            self._children[job.round] = self._open(str(job.round), f"round-{job.round}", tags)
        run = self._children[job.round]
        if (run, f"phase.{job.name}") not in self._logged:
            losses = self._client.get_metric_history(run, _name(f"{job.name}/loss"))
            self._steps = {loss.step for loss in losses}

    def step(self, job: Job, step: StepMetrics) -> None:
        self._step(self._children[job.round], job.name, step)

    def phase(self, result: PhaseResult) -> None:
        evaluation = result.kind == "evaluation"
        run = self._parent if evaluation else self._children[result.round]
        name = f"{result.name}-{result.round}" if evaluation else result.name
        # Records have a tag of their own, so that a later command can add those that were withheld.
        if self.shares and (run, f"records.{name}") not in self._logged:
            for records in sorted(result.folder.glob("*.jsonl")):
                self._client.log_artifact(run, str(records), name)
            self._client.set_tag(run, f"records.{name}", "sent")
        if (run, f"phase.{name}") in self._logged:
            return
        for step in result.steps():
            self._step(run, result.name, step)
        # MLflow ignores a metric that it already has with the same timestamp, so a redo is safe.
        ended, outcome = (result.folder / RESULT).stat().st_mtime, result.outcome
        totals = {**outcome.metrics, "seconds": result.seconds, "cut_off": outcome.cut_off}
        self._metrics(run, totals, result.round, f"{result.name}/result/", ended)
        if result.kind == "validation":
            for target in (run, self._parent):
                self._metrics(target, outcome.metrics, result.round, "", ended)
        self._client.set_tag(run, f"phase.{name}", outcome.status)

    def end_round(self, results: Sequence[PhaseResult]) -> None:
        halted = any(result.outcome.status == "halted" for result in results)
        self._end(self._children[results[0].round], "halted" if halted else "completed")

    def summary(self, history: History) -> None:
        scores = _scores("eval", history.eval)
        # Every command on a finished run comes here again.
        known = self._client.get_run(self._parent).data.metrics
        changed = {name: value for name, value in scores.items() if known.get(name) != value}
        self._metrics(self._parent, changed, self._plan.settings.rounds)
        run_dir, shares = self._plan.run_dir, self.shares
        for name in (HISTORY, CURVE, *[REPORT] * shares):
            self._client.log_artifact(self._parent, str(run_dir / name))
        if shares and self._plan.command.tracking.log_adapters and (run_dir / "adapters").is_dir():
            self._client.log_artifacts(self._parent, str(run_dir / "adapters"), "adapters")
        self._end_all(history.status)

    def trial(self, rows: Sequence[Row], done: Sequence[PhaseResult]) -> None:
        """Log an evaluation on validation, which the run's results do not keep."""
        self._metrics(self._parent, _scores("eval_validation", rows), self._plan.settings.rounds)
        halted = any(result.outcome.status == "halted" for result in done)
        self._end_all("halted" if halted else "completed")

    def abandon(self, status: str) -> None:
        """End the runs that are still open."""
        for run in self._running:
            self._client.set_terminated(run, status)

    def _open(self, part: str, name: str, tags: Mapping[str, str]) -> str:
        query = f"tags.`coevo.id` = '{self._id}' and tags.`coevo.round` = '{part}'"
        record: Record | None = next(
            iter(self._client.search_runs([self._experiment], query)), None
        )
        if record is None:
            tags = {**tags, "coevo.id": self._id, "coevo.round": part}
            tags |= {ADOPTED: "true"} if self._plan.resumed else {}
            record = self._client.create_run(self._experiment, tags=dict(tags), run_name=name)
        run: str = record.info.run_id
        self._places[run] = record.info.artifact_uri
        self._logged |= {(run, tag) for tag in record.data.tags}
        # A child that has ended stays as it is. The parent may gain rounds.
        if part == "all" or (run, "coevo.status") not in self._logged:
            self._client.update_run(run, status="RUNNING")
            self._running.add(run)
        # A param cannot change once logged, so `rounds` keeps its first value.
        params = flatten(self._plan.config) | ({} if part == "all" else {"round": part})
        named = {_name(key): str(value) for key, value in params.items()}
        if new := [Param(k, v) for k, v in named.items() if k not in record.data.params]:
            self._client.log_batch(run, params=new)
        return run

    def _end(self, run: str, status: str) -> None:
        if run in self._running:
            self._client.set_terminated(run)
            self._client.set_tag(run, "coevo.status", status)
            self._running.remove(run)

    def _end_all(self, status: str) -> None:
        for run in list(self._running):
            self._end(run, status if run == self._parent else "completed")

    def _step(self, run: str, phase: str, step: StepMetrics) -> None:
        if step.step not in self._steps:
            self._metrics(run, step.metrics, step.step, f"{phase}/")
            self._steps.add(step.step)

    def _metrics(
        self, run: str, values: Mapping[str, float], step: int, prefix: str = "", at: float = 0
    ) -> None:
        now = int((at or time.time()) * 1000)
        names = {_name(prefix + key): value for key, value in values.items()}
        self._client.log_batch(run, [Metric(k, v, now, step) for k, v in names.items()])


def _scores(prefix: str, rows: Sequence[Row]) -> dict[str, float]:
    return {
        _name(f"{prefix}/{r.role}/{r.policy}/{r.opponent}/{r.scenario}/{r.metric}"): r.value
        for r in rows
        if r.n
    }


def _name(key: str) -> str:
    """Replace the characters that MLflow refuses, which a scenario or a user's label may have."""
    return re.sub(r"[^\w./ -]|(?<=/)[./]|/$", "_", key)
