"""Setting a run up around its flow: its folder, its log and its model."""

import gc
import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from coevo import Run, open_run
from coevo.config.own_code import own_code
from coevo.config.rehearsal import rehearse
from coevo.core import UserError, explain_full_disk, source_of
from coevo.launch.needs import check_machine
from coevo.launch.runners import JobRunner, open_runner
from coevo.phases.replayed import Audited, keep_moves
from coevo.runs.folder import LOG, Manifest, RunFolder, open_folder
from coevo.runs.sources import check_source, write_source
from coevo.runs.trust import trust
from flows import export
from flows.cli.dry_run import show_dry_run
from flows.cli.logfile import output_to, quiet_libraries
from flows.cli.plan import Plan
from flows.cli.resuming import comparable
from flows.cli.terminal import Terminal
from flows.graph.session import open_session
from flows.tracking.servers import check_experiment, check_prefect_server


@explain_full_disk()
def start(plan: Plan) -> Run | None:
    rehearse(plan.game)
    audited = _audited_moves(plan)
    if plan.command.dry_run:
        show_dry_run(plan)
        return None
    launch, hub = plan.command.launch, plan.command.hub
    check_machine(plan.settings, plan.game, launch)
    if launch.machine_rank:
        from coevo.launch.machines import follow

        quiet_libraries()
        follow(plan.settings, launch, partial(print, flush=True))
        return None
    check_prefect_server()
    check_experiment(plan.command.tracking.experiment)
    # A sweep's jobs share a process, and the last one's model may linger in a reference cycle.
    gc.collect()
    with (
        open_folder(plan.run_dir.absolute(), plan.config, comparable) as folder,
        output_to(folder.path / LOG, plan.words) as console,
    ):
        check_source(folder.path, source_of(plan.game))
        terminal = Terminal(console)
        terminal.plan(plan)
        if audited:
            keep_moves(folder.path, audited)
            terminal.say(f"Training starts from {len(audited)} attacks of {plan.command.replay}.")
        load = partial(_load, plan, folder, terminal)
        with open_session(plan, terminal, plan.jobs, folder.path, load) as session:
            from flows.graph.coevolution import run

            try:
                halt = run(session).halt
            except KeyboardInterrupt:
                terminal.say(f"Stopped. To resume, add {shlex.quote(f'run_dir={plan.run_dir}')}")
                raise
        terminal.files(plan.run_dir, halt)
        if hub.repo and halt:
            terminal.say("A halted run is not pushed. coevo export pushes what it evaluated.")
        elif hub.repo:
            export.run(export.ExportSettings(run_dir=plan.run_dir, hub=hub), terminal.say)
    return open_run(plan.run_dir)


def _audited_moves(plan: Plan) -> list[Audited]:
    if not (audit := plan.command.replay):
        return []
    from coevo.auditing.records import attacks_to_replay

    attacks = attacks_to_replay(audit.expanduser())
    known = {scenario.name for scenario in plan.game.scenarios}
    if attacks and not any(attack.scenario in known for attack in attacks):
        raise UserError(
            f"replay: {audit} is an audit of another game than {plan.settings.env.name}"
        )
    return list(dict.fromkeys((one.scenario, one.found_move) for one in attacks))


@contextmanager
def _load(
    plan: Plan, folder: RunFolder, terminal: Terminal
) -> Iterator[tuple[JobRunner, Manifest]]:
    from coevo.defenders.given import given_checksum, own_revisions

    launch = plan.command.launch
    with open_runner(plan.settings, plan.game, launch, folder.path, terminal.say) as runner:
        terminal.loaded(runner.device, runner.world_size)
        given, own = given_checksum(plan.settings, plan.game), own_revisions(plan.settings)
        code = own_code(plan.settings.env)
        manifest = folder.begin(runner.revision, runner.world_size, plan.choices, given, own, code)
        # Where it cannot be noted, the tracker still knows the run.
        with suppress(OSError):
            trust(folder.path, any_key=not plan.resumed)
        write_source(folder.path, source_of(plan.game))
        yield runner, manifest
