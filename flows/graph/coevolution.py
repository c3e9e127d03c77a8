"""The algorithm, as Prefect runs it. `conf/algo` lists the phases of a round."""

from coevo.config.plan import plan_evaluation
from coevo.runs.publish import promote
from coevo.runs.results import last_good_round
from flows.graph.responses import respond
from flows.graph.session import Session
from flows.graph.tasks import Done, play, recorded_flow


@recorded_flow("coevolve", "{session.plan.name}")
def run(session: Session) -> Done:
    """Co-train a defender and an adversary, then evaluate them. Round 0 is the warm start."""
    done = Done()
    for number in range(session.plan.settings.rounds + 1):
        done = play_round(session, number, done)
        if done.halt:
            break
    done = evaluate(session, done)
    session.report(done.results)
    return done


@recorded_flow("round", "round-{number}")
def play_round(session: Session, number: int, done: Done) -> Done:
    """A task for each phase, whose inputs are the results of those before it."""
    for job in session.plan.rounds[number]:
        done = play(session, job, done)
        if done.halt:
            break
    session.end_round(done.results)
    return done


def evaluate(session: Session, done: Done) -> Done:
    """Choose the round that ships and measure it. Then a best response, if one is asked for."""
    last = last_good_round(done.results)
    job, responses = plan_evaluation(session.plan.settings, last), session.plan.responses(last)
    session.bar.skip_to([job, *responses])
    done = play(session, job, done)
    promote(session.plan.run_dir, done.results)
    session.terminal.cut_off(done.results[-1:])
    if responses:
        respond(session, responses, done)
    return done
