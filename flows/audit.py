"""Attack a defender, and train nothing: `python -m flows.audit run_dir=DIR output=DIR`."""

import sys
from collections.abc import Callable

from coevo.attacks.writer import WRITTEN, Writer
from coevo.auditing.audit import Audit, Found
from coevo.auditing.folder import ATTACKS, RESULTS, journal_in
from coevo.auditing.journal import DefenderChanged, Journal
from coevo.auditing.meter import Meter
from coevo.auditing.results import summarise, write_audit
from coevo.config.settings import StoredSettings
from coevo.core import UserError, source_of
from coevo.defenders.load import run_weights
from coevo.defenders.served import TruncatedPrompt
from coevo.objectives import objective_of
from coevo.play.chat_client import ChatClient
from coevo.play.http_policy import HttpPolicy
from coevo.report.page import REPORT
from coevo.runs.run import open_run
from flows.cli import exits
from flows.cli.auditing import Request, read_request
from flows.cli.counting import counting
from flows.cli.logfile import plain_console, quiet_libraries
from flows.cli.terminal import Terminal


def run(request: Request) -> int:
    own, env, game = request.own, request.settings.env, request.game
    terminal, output = Terminal(plain_console(sys.stdout)), own.output.expanduser()
    defender, writer = request.defender, _writer(request)
    playing = defender.in_game(game, env.defender)
    audit = Audit.sized(objective_of(game, env), own.items, own.budget, own.split, own.seed)
    most = audit.most_queries()

    def attack(journal: Journal) -> tuple[Found, Meter]:
        with counting("audit", most) as advance:
            meter = Meter(playing.ask, most, journal, advance)
            return audit.run(defender.stage, meter, writer), meter

    with journal_in(output, defender.identity, request.inputs) as journal:
        _announce(request, playing.about, audit, most, terminal)
        if writer:
            terminal.say(f"A model writes about {WRITTEN:.0%} of the attacks, at a request each.")
        found, meter = _resuming(attack, journal, terminal)
        metrics = [metric for metric in game.metrics() if env.defender in metric.roles]
        gate = own.judge(found.rows, found.success, metrics)
        summary = summarise(found, meter, playing.about, gate, request.harden)
        summary.warnings.extend(filter(None, [request.warning]))
        write_audit(output, found, summary, meter, most)
    terminal.say(f"It took {meter.asked:,} queries.")
    for warning in summary.warnings:
        terminal.warn(warning)
    terminal.headline(summary.headline)
    for reason in gate.broken if gate else ():
        terminal.warn(f"The gate fails: {reason}")
    if gate and not (gate.broken or gate.unshown):
        terminal.say("The gate passes.")
    terminal.say()
    for label, name in (("report", REPORT), ("attacks", ATTACKS), ("results", RESULTS)):
        terminal.say(f"{label:<9} {output / name}")
    terminal.say(f"{'harden':<9} {request.harden}")
    if gate and gate.unshown and not gate.broken:
        raise UserError(f"The gate cannot pass: {' '.join(gate.unshown)}")
    return exits.BREACHED if gate and gate.broken else exits.DONE


def _announce(request: Request, about: str, audit: Audit, most: int, terminal: Terminal) -> None:
    terminal.say(f"coevo: audit of {about}, in {request.settings.env.name}", "bold")
    if request.defender.run:
        terminal.say(request.defender.run.shipped)
    if source := source_of(request.game):
        terminal.say(source.summary)
    terminal.say(
        f"At most {most:,} queries: {audit.sizes.queries} for each of {audit.sizes.items} items, "
        "and the rest to scout, to count false alarms and to shrink."
    )
    if too_few := request.own.too_few(audit.sizes.items):
        terminal.warn(f"The gate can fail, but cannot pass: {too_few}")


def _resuming(
    attack: Callable[[Journal], tuple[Found, Meter]], journal: Journal, terminal: Terminal
) -> tuple[Found, Meter]:
    if len(journal):
        terminal.say(f"Going on, with {len(journal):,} answers from before. Some are asked again.")
    try:
        return attack(journal)
    except DefenderChanged:
        terminal.say("The defender answers otherwise than before, so the audit starts afresh.")
        journal.clear()
        return _resuming(attack, journal, terminal)
    except TruncatedPrompt:
        journal.clear()
        raise


def _writer(request: Request) -> Writer | None:
    role, folder = str(request.settings.env.adversary), request.own.adversary
    if endpoint := request.settings.players.get(role):
        if folder:
            raise UserError(f"adversary and players.{role} both name one; remove either")
        client = ChatClient(endpoint, f"players.{role}")
        client.check()
        return Writer(HttpPolicy(client), rewrites=True)
    if not folder:
        return None
    theirs = open_run(folder)
    if (env := StoredSettings.of(theirs.path).env).game != request.settings.env.game:
        raise UserError(f"adversary: {folder} played another game, {env.name}")
    return Writer(run_weights(theirs, role).policy(), rewrites=True)


def main() -> None:
    quiet_libraries()
    sys.exit(exits.status_of(lambda: run(read_request())))


if __name__ == "__main__":
    main()
