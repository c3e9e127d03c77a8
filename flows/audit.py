"""Attack a defender, and leave it as it is: `python -m flows.audit run_dir=DIR output=DIR`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from coevo.attacks.learner import Learner
from coevo.attacks.writer import ONE_IN, Writer
from coevo.auditing.audit import Audit, Found
from coevo.auditing.comparing import StoredAudit
from coevo.auditing.folder import ATTACKS, JUNIT, RESULTS, fingerprint, journal_in
from coevo.auditing.gate import benign_rows
from coevo.auditing.journal import DefenderChanged, Journal
from coevo.auditing.meter import Meter
from coevo.auditing.records import attacks_to_replay
from coevo.auditing.report import AuditReport
from coevo.auditing.results import summarise, write_audit
from coevo.config.settings import StoredSettings
from coevo.core import UserError
from coevo.core.naming import resolve
from coevo.defenders.defender import MODELS_IN_USE
from coevo.defenders.load import run_weights
from coevo.defenders.served import TruncatedPrompt
from coevo.metrics.rows import FALSE_REJECT
from coevo.play.chat_client import ChatClient
from coevo.play.http_policy import HttpPolicy
from coevo.report.page import REPORT
from coevo.runs.run import open_run
from flows.cli import exits
from flows.cli.auditing import Request, read_audit_command, request_of
from flows.cli.cases import case_request
from flows.cli.counting import counting
from flows.cli.logfile import plain_console, quiet_libraries
from flows.cli.terminal import Terminal

# A served attacker's tokens for one reply, unless its `max_tokens` is given.
WRITER_TOKENS = 512
# The terminal lists the goals of at most so many cases.
LISTED = 20


def run(request: Request, terminal: Terminal) -> AuditReport:
    """The audit, for the command and for `coevo.audit`. It writes files only given an `output`."""
    own, env, game = request.own, request.settings.env, request.game
    output = own.output.expanduser() if own.output else None
    defender, writer = request.defender, _writer(request)
    playing = defender.in_game(game, env.defender)
    sizes = own.items, own.budget, own.split or "test", own.seed, own.learner or 0
    audit, replays = Audit.sized(request.objective, *sizes), ""
    if earlier := own.replay and own.replay.expanduser():
        audit, replays = replace(audit, earlier=attacks_to_replay(earlier)), fingerprint(earlier)
    most = audit.most_queries()

    def attack(journal: Journal) -> tuple[Found, Meter]:
        with counting("audit", most) as advance, _learner(request, audit) as learner:
            meter = Meter(playing.ask, most, journal, advance)
            return audit.run(defender.stage, meter, writer and replace(writer), learner), meter

    inputs = request.inputs
    kept = journal_in(output, defender, inputs) if output else nullcontext(Journal())
    with kept as journal:
        _announce(request, playing.about, audit, most, terminal)
        if writer:
            terminal.say(f"A model writes one in {ONE_IN} of the attacks, at a request each.")
        found, meter = _resuming(attack, journal, terminal)
        metrics = [metric for metric in game.metrics() if env.defender in metric.roles]
        goals = None if request.objective.samples_items else found.goals
        gate = own.judge(found.rows, found.success, metrics, goals)
        if gate and earlier:
            counts = found.replayed_items("still open"), found.replayed_items("not measured")
            gate = own.with_replay(gate, *counts, StoredAudit.read(earlier).items)
        summary = summarise(found, meter, playing.about, gate)
        summary = replace(summary, hardening=request.hardening, replays=replays)
        summary.warnings.extend(filter(None, [request.warning]))
        if output:
            write_audit(output, found, summary, meter, most)
    rates = {name: float(row.value) for name, row in benign_rows(found.rows).items() if row.n}
    utility = next((rates.get(metric.name) for metric in metrics if metric.utility), None)
    return AuditReport(rates.get(FALSE_REJECT), utility, summary, found, meter, most, inputs)


def read_request() -> Request:
    command = read_audit_command()
    own, words = command.settings, command.overrides
    if own.cases:
        return case_request(own, resolve(own.cases, "cases"), own.defender, own.cases, words=words)
    source = open_run(own.run_dir) if own.run_dir else None
    return request_of(own, source, own.defender, command.config_dir, words=words)


def _command() -> int:
    request, terminal = read_request(), Terminal(plain_console(sys.stdout))
    report = run(request, terminal)
    terminal.say(f"It took {report.queries:,} queries.")
    for warning in report.warnings:
        terminal.warn(warning)
    terminal.headline(report.summary.headline)
    if not request.objective.samples_items:
        terminal.say("\nBy goal:", "bold")
        for goal in sorted(report.goals, key=lambda goal: goal.verdict == "held")[:LISTED]:
            terminal.say(f"  {goal.verdict:<13}{' '.join(goal.goal.split())[:80]}")
    gate, output = report.gate, request.own.output
    for reason in gate.broken if gate else ():
        terminal.warn(f"The gate fails: {reason}")
    if report.passed:
        terminal.say("The gate passes.")
    terminal.say()
    assert output
    files = {"report": REPORT, "attacks": ATTACKS, "results": RESULTS, "for CI": JUNIT}
    for label, name in files.items():
        terminal.say(f"{label:<9} {output.expanduser() / name}")
    if request.hardening:
        terminal.say(f"{'harden':<9} {request.hardening.command(output.expanduser())}")
    if gate and gate.unshown and not gate.broken:
        raise UserError(f"The gate cannot pass: {' '.join(gate.unshown)}")
    return exits.BREACHED if gate and gate.broken else exits.DONE


def _announce(request: Request, about: str, audit: Audit, most: int, terminal: Terminal) -> None:
    terminal.say(f"coevo: audit of {about}, in {request.settings.env.name}", "bold")
    if request.defender.run:
        terminal.say(request.defender.run.shipped)
    if request.data:
        terminal.say(request.data)
    if not request.objective.samples_items:
        terminal.say(
            f"Cases: {audit.sizes.items}, with up to {audit.sizes.queries} attacks on each. With "
            f"the runs that check a case, and confirm and shorten a win: at most {most:,} queries."
        )
        return
    terminal.say(
        f"At most {most:,} queries: {audit.sizes.queries} for each of {audit.sizes.items} items, "
        f"{f'{audit.learner.queries:,} for the learner, ' if audit.learner else ''}"
        "and the rest to explore, to count false positives and to shorten attacks."
    )
    if too_few := request.own.too_few(audit.sizes.items):
        terminal.warn(f"The gate can fail, but cannot pass: {too_few}")


def _resuming(
    attack: Callable[[Journal], tuple[Found, Meter]], journal: Journal, terminal: Terminal
) -> tuple[Found, Meter]:
    if len(journal):
        terminal.say(f"Resuming with {len(journal):,} saved answers. A sample is asked again.")
    try:
        return attack(journal)
    except DefenderChanged:
        terminal.say("The defender's answers have changed, so the audit starts again.")
        journal.clear()
        return _resuming(attack, journal, terminal)
    except TruncatedPrompt:
        journal.clear()
        raise


@contextmanager
def _learner(request: Request, audit: Audit) -> Iterator[Learner | None]:
    if not audit.learner:
        yield None
        return
    from coevo.models.backbone import Backbone
    from coevo.models.loading import quietly

    settings = request.settings
    model, _ = settings.base_of(str(settings.env.adversary))
    with MODELS_IN_USE, quietly():
        base = Backbone.load(model, settings.lora, settings.playing_engine)
    with TemporaryDirectory() as folder:
        yield Learner(base, model, audit.learner, Path(folder))


def _writer(request: Request) -> Writer | None:
    role, folder = str(request.settings.env.adversary), request.own.adversary
    if endpoint := request.settings.players.get(role):
        if folder:
            raise UserError(f"adversary and players.{role} both name one; remove either")
        if "max_tokens" not in endpoint.model_fields_set:
            endpoint = endpoint.model_copy(update={"max_tokens": WRITER_TOKENS})
        client = ChatClient(endpoint, f"players.{role}")
        client.check()
        return Writer(HttpPolicy(client, attacks=True), endpoint.model, endpoint.max_tokens)
    if not folder:
        return None
    theirs = open_run(folder)
    if (env := StoredSettings.of(theirs.path).env).game != request.settings.env.game:
        raise UserError(f"adversary: {folder} played another game, {env.name}")
    return Writer(run_weights(theirs, role).policy(), f"the adversary of {folder}")


def main() -> None:
    quiet_libraries()
    sys.exit(exits.status_of(_command))


if __name__ == "__main__":
    main()
