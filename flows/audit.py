"""Attack a defender, and train nothing: `python -m flows.audit run_dir=DIR output=DIR`."""

import sys

from coevo.attacks.writer import WRITTEN, Writer
from coevo.audit import defenders
from coevo.audit.auditing import Audit
from coevo.audit.folder import ATTACKS, RESULTS, journal_in, summarise, write_audit
from coevo.audit.meter import Meter
from coevo.core import UserError
from coevo.core.screen import guards, source_of
from coevo.evaluation.rows import SEARCH
from coevo.pipeline.settings import StoredSettings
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
    with journal_in(output, defender.identity) as journal:
        terminal.say(f"coevo: audit of {defender.about}, in {env.name}", "bold")
        if source := source_of(game):
            terminal.say(source.summary)
        terminal.say(
            f"At most {most:,} queries: {own.budget} for each of {audit.sizes.items} items, and "
            "the rest to scout, to count false alarms and to shrink."
        )
        if writer:
            terminal.say(f"A model writes about {WRITTEN:.0%} of the attacks, at a request each.")
        with counting("audit", most) as advance:
            meter = Meter(defender.ask, most, journal, advance)
            if meter.resumed:
                terminal.say(f"Going on, with {meter.resumed:,} answers from before.")
            found = audit.run(defender.policy, meter, writer)
        success = next(row for row in found.rows if row.opponent == SEARCH)
        if not success.n:
            raise UserError("The audit failed: no attack was both valid and answered.")
        summary = summarise(found, meter, defender.about, success.metric, request.harden)
        write_audit(output, found, summary, meter, most)
    terminal.say(f"It took {meter.asked:,} queries.")
    for warning in summary.warnings:
        terminal.warn(warning)
    terminal.headline(summary.headline)
    if failing := own.fail_above is not None and success.value > own.fail_above:
        terminal.warn(f"{success.metric} {success.value:.2f} is over fail_above={own.fail_above}.")
    terminal.say()
    for label, name in (("report", REPORT), ("attacks", ATTACKS), ("results", RESULTS)):
        terminal.say(f"{label:<9} {output / name}")
    terminal.say(f"{'harden':<9} {request.harden}")
    return exits.BREACHED if failing else exits.DONE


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
    return defenders.of_function(given.function, given.threshold)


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
