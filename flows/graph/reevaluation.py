"""A finished run evaluated again, as Prefect runs it."""

from collections.abc import Sequence

from coevo.attacks.searched import SEARCHES, Searched
from coevo.config.plan import Job
from coevo.metrics.rows import SEARCH, Row
from coevo.runs.publish import promote
from coevo.runs.reevaluations import add_rows, add_searches, replace_evaluation
from coevo.runs.results import ROWS
from coevo.runs.selection import selection_of, up_to
from flows.graph.responses import respond
from flows.graph.session import Session
from flows.graph.tasks import Done, play, recorded_flow


@recorded_flow("evaluate", "{session.plan.name}")
def reevaluate(session: Session, jobs: Sequence[Job], split: str, select: bool, done: Done) -> None:
    """Evaluate a finished run again, or train a fresh adversary against its defender.

    That is the round which ships, unless it is to `select` one anew.
    """
    results, terminal = done.results, session.terminal
    if session.plan.command.best_response:
        rows = respond(session, jobs, done)
    else:
        earlier = up_to(results[:-1], None if select else selection_of(results))
        result = play(session, jobs[0], Done(earlier)).results[-1]
        if select:
            results = [*earlier, replace_evaluation(results[-1], result)]
            promote(session.plan.run_dir, results)
        rows = result.records(ROWS, Row)
        if split == "test":
            add_rows(session.plan.run_dir, result.round, rows)
            add_searches(session.plan.run_dir, result.round, result.records(SEARCHES, Searched))
    terminal.scores(rows, f"Evaluation on {split}")
    if session.plan.command.best_response:
        terminal.say("\nThat attack success rate is a lower bound: a longer search may find more.")
        if split == "test" and any(row.opponent == SEARCH for row in rows):
            terminal.say(
                "Where an earlier search had a higher success rate, the results keep that."
            )
    if split == "test":
        terminal.notes(session.summarise(results)[1].notes)
        terminal.files(session.plan.run_dir, None)
    else:
        session.mlflow.trial(rows, results)
        terminal.say("\nLogged, and not saved: a run's results hold the test split only.")
