"""A best response to a finished run, for `flows.coevolve` and `flows.evaluate` alike."""

from collections.abc import Sequence

from coevo.attacks.searched import SEARCHES, Searched
from coevo.config.plan import Job
from coevo.metrics.rows import BEST_RESPONSE, Row
from coevo.phases.best_response import BestResponsePhase
from coevo.runs.reevaluations import add_response, add_second_search, keep_worst
from coevo.runs.results import ROWS, WORST, EpisodeText
from coevo.runs.selection import selection_of, up_to
from flows.graph.session import Session
from flows.graph.tasks import Done, play


def respond(session: Session, jobs: Sequence[Job], done: Done) -> list[Row]:
    """`done` ends with the evaluation. Rows on the test split are added to the run's."""
    run_dir, terminal = session.plan.run_dir, session.terminal
    env, evaluation = session.plan.settings.env, done.results[-1]
    # It must start from nothing that the run's own adversary has learned.
    done = Done(up_to(done.results, selection_of(done.results)), done.states).without(env.adversary)
    for job in jobs:
        done = play(session, job, done)
        if note := done.results[-1].outcome.note:
            terminal.warn(f"  {job.name}: {note}")
    terminal.cut_off(done.results[-len(jobs) :])
    measured, result = jobs[-1], done.results[-1]
    rows = result.records(ROWS, Row)
    assert isinstance(measured.settings, BestResponsePhase)
    if measured.settings.split == "test":
        add_response(run_dir, measured.round, [r for r in rows if r.opponent == BEST_RESPONSE])
        for search in result.records(SEARCHES, Searched):
            assert env.success_metric
            add_second_search(run_dir, evaluation, search, env.defender, env.success_metric)
        if worst := result.records(WORST, EpisodeText):
            keep_worst(run_dir, measured.round, worst)
    return rows
