"""Setting a run up around its flow: its folder, its log and its model."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from coevo import Run, open_run
from coevo.core import naming_a_full_disk, source_of
from coevo.launch.needs import check_machine
from coevo.launch.runners import JobRunner, open_runner
from coevo.runs.folder import LOG, Manifest, RunFolder, open_folder
from coevo.runs.sources import check_source, write_source
from flows import export
from flows.cli.dry_run import show_dry_run
from flows.cli.logfile import output_to, quiet_libraries
from flows.cli.plan import Plan
from flows.cli.resuming import comparable
from flows.cli.terminal import Terminal
from flows.graph.session import open_session
from flows.tracking.servers import check_prefect_server


@naming_a_full_disk()
def start(plan: Plan) -> Run | None:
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
    # A sweep's jobs share a process, and the last one's model may linger in a reference cycle.
    gc.collect()
    with (
        open_folder(plan.run_dir.absolute(), plan.config, comparable) as folder,
        output_to(folder.path / LOG, plan.words) as console,
    ):
        check_source(folder.path, source_of(plan.game))
        terminal = Terminal(console)
        terminal.plan(plan)
        load = partial(_load, plan, folder, terminal)
        with open_session(plan, terminal, plan.jobs, folder.path, load) as session:
            from flows.graph.coevolution import run

            try:
                halt = run(session).halt
            except KeyboardInterrupt:
                terminal.say(f"Stopped. To resume, add run_dir={plan.run_dir}")
                raise
        terminal.files(plan.run_dir, halt)
        if hub.repo and halt:
            terminal.say("A halted run is not pushed. flows.export pushes its last good round.")
        elif hub.repo:
            export.run(export.ExportSettings(run_dir=plan.run_dir, hub=hub), terminal.say)
    return open_run(plan.run_dir)


@contextmanager
def _load(
    plan: Plan, folder: RunFolder, terminal: Terminal
) -> Iterator[tuple[JobRunner, Manifest]]:
    from coevo.pipeline.given import given_checksum, own_revisions

    launch = plan.command.launch
    with open_runner(plan.settings, plan.game, launch, folder.path, terminal.say) as runner:
        terminal.loaded(runner.device, runner.world_size)
        given, own = given_checksum(plan.settings, plan.game), own_revisions(plan.settings)
        manifest = folder.begin(runner.revision, runner.world_size, plan.choices, given, own)
        write_source(folder.path, source_of(plan.game))
        yield runner, manifest
