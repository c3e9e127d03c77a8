"""A finished run evaluated again, as Prefect runs it."""

from collections.abc import Sequence

from coevo.evaluation.rows import SEARCH, Row
from coevo.evaluation.searched import SEARCHES, Searched
from coevo.pipeline.plan import Job
from coevo.runs.reevaluations import add_rows, add_searches
from coevo.runs.results import ROWS
from flows.graph.responses import respond
from flows.graph.session import Session
from flows.graph.tasks import Done, play, recorded_flow


@recorded_flow("evaluate", "{session.plan.name}")
def reevaluate(session: Session, jobs: Sequence[Job], split: str, done: Done) -> None:
    """Evaluate a finished run again, or train a fresh adversary against its defender."""
    results, terminal = done.results, session.terminal
    if session.plan.command.best_response:
        rows = respond(session, jobs, done)
    else:
        result = play(session, jobs[0], Done(results[:-1])).results[-1]
        rows = result.records(ROWS, Row)
        if split == "test":
            add_rows(session.plan.run_dir, result.round, rows)
            add_searches(session.plan.run_dir, result.round, result.records(SEARCHES, Searched))
    terminal.scores(rows, f"Evaluation on {split}")
    if session.plan.command.best_response:
        terminal.say("\nThat success is a lower bound: a longer search may find more.")
        if split == "test" and any(row.opponent == SEARCH for row in rows):
            terminal.say("Where an earlier search got more through, the results keep its figure.")
    if split == "test":
        session.summarise(results)
        terminal.files(session.plan.run_dir, None)
    else:
        session.mlflow.trial(rows, results)
        terminal.say("\nLogged, and not saved: a run's results hold the test split only.")
