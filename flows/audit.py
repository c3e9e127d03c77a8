"""Attack a defender, and train nothing: `python -m flows.audit run_dir=DIR output=DIR`."""

import sys
from collections.abc import Callable

from coevo.attacks.writer import WRITTEN, Writer
from coevo.auditing import defenders
from coevo.auditing.audit import Audit, Found
from coevo.auditing.folder import ATTACKS, RESULTS, journal_in
from coevo.auditing.journal import DefenderChanged, Journal
from coevo.auditing.meter import Meter
from coevo.auditing.results import summarise, write_audit
from coevo.config.settings import StoredSettings
from coevo.core import UserError
from coevo.core.screen import guards, source_of
from coevo.defenders.served import TruncatedPrompt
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
    quiet_libraries()
    defender, writer = _defender(request), _writer(request)
    audit = Audit.sized(game, env, own.items, own.budget, own.split, own.seed)
    most = audit.most_queries()

    def attack(journal: Journal) -> tuple[Found, Meter]:
        with counting("audit", most) as advance:
            meter = Meter(defender.ask, most, journal, advance)
            return audit.run(defender.policy, meter, writer), meter

    with journal_in(output, defender.identity, request.inputs) as journal:
        _announce(request, defender, audit, most, terminal)
        if writer:
            terminal.say(f"A model writes about {WRITTEN:.0%} of the attacks, at a request each.")
        found, meter = _resuming(attack, journal, terminal)
        metrics = [metric for metric in game.metrics() if env.defender in metric.roles]
        gate = own.judge(found.rows, found.success, metrics)
        summary = summarise(found, meter, defender.about, gate, request.harden)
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


def _announce(
    request: Request, defender: defenders.Defender, audit: Audit, most: int, terminal: Terminal
) -> None:
    terminal.say(f"coevo: audit of {defender.about}, in {request.settings.env.name}", "bold")
    if request.run:
        terminal.say(request.run.shipped)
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


def _defender(request: Request) -> defenders.Defender:
    settings, game, given = request.settings, request.game, request.settings.defender
    guarding = guards(game, settings.env.defender)
    if request.run:
        return defenders.of_run(request.run, settings, game)
    if request.endpoint:
        return defenders.of_endpoint(request.endpoint, guarding)
    if not given.function:
        return defenders.of_model(settings, game)
    if not guarding:
        raise UserError(f"defender.function scores texts, for env=guard; not {settings.env.name}")
    return defenders.of_function(given.function, given.threshold, request.timeout)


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
    return Writer(defenders.run_policy(theirs, role, request.game), rewrites=True)


def main() -> None:
    sys.exit(exits.status_of(lambda: run(read_request())))


if __name__ == "__main__":
    main()
