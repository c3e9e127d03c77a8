"""A best response to a finished run, for `flows.coevolve` and `flows.evaluate` alike."""

from collections.abc import Callable, Sequence
from pathlib import Path

from coevo.evaluation.rows import Row
from coevo.phases.plan import Job
from coevo.phases.settings import BestResponsePhase, RunSettings
from coevo.runs.reevaluations import add_rows, keep_worst
from coevo.runs.results import ROWS, WORST, EpisodeText, PhaseResult, good_results
from flows.terminal import Terminal


def respond(
    run_dir: Path,
    settings: RunSettings,
    jobs: Sequence[Job],
    done: Sequence[PhaseResult],
    run: Callable[[Job, Sequence[PhaseResult]], PhaseResult],
    terminal: Terminal,
) -> list[Row]:
    """Rows on the test split are added to the run's."""
    # It must start from nothing that the run's own adversary has learned.
    results = [result for result in good_results(done) if result.role != settings.env.adversary]
    for job in jobs:
        results.append(run(job, results))
        if results[-1].outcome.note:
            terminal.warn(f"  {job.name}: {results[-1].outcome.note}")
    terminal.cut_off(results[-len(jobs) :])
    measured, rows = jobs[-1], results[-1].records(ROWS, Row)
    assert isinstance(measured.settings, BestResponsePhase)
    if measured.settings.split == "test":
        add_rows(run_dir, measured.round, rows)
        keep_worst(run_dir, measured.round, results[-1].records(WORST, EpisodeText))
    return rows
