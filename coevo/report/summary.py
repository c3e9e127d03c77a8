"""The files that sum a run up: its history, its curve and its report."""

from collections.abc import Sequence
from pathlib import Path

from coevo.config.settings import RunSettings
from coevo.report.findings import Findings, find
from coevo.report.page import write_report
from coevo.runs.publish import HISTORY, write_history
from coevo.runs.records import write_json
from coevo.runs.reevaluations import kept_worst, with_added_rows, with_added_searches
from coevo.runs.results import History, PhaseResult


def write_summary(
    run_dir: Path, settings: RunSettings, done: Sequence[PhaseResult]
) -> tuple[History, Findings]:
    """`done` ends with the evaluation."""
    history = with_added_rows(write_history(run_dir, done), run_dir, done[-1].round)
    write_json(run_dir / HISTORY, history)
    env, worst = settings.env, kept_worst(run_dir, done[-1].round)
    searches = with_added_searches(run_dir, done[-1])
    findings = find(history.eval, done, env.defender, env.success_metric, worst, searches)
    write_report(run_dir, settings.title, history, done, findings, env.adversary is not None)
    return history, findings
