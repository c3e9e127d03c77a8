"""Setting a run up: its folder, its log, its model and its trackers."""

import gc
from collections.abc import Callable
from functools import partial

from coevo.core import source_of
from coevo.launch.crew import Crew
from coevo.launch.machines import follow
from coevo.launch.needs import check_machine
from coevo.launch.runners import open_runner
from coevo.runs.folder import LOG, open_folder
from coevo.runs.sources import check_source, write_source
from flows import exits, export
from flows.config import Request, comparable
from flows.logfile import output_to, quiet_libraries
from flows.prefect_server import prefect_api
from flows.progress import progress_bar
from flows.run import Run
from flows.servers import check_prefect_server
from flows.terminal import Terminal


def launch(algorithm: Callable[[Run], None], request: Request) -> int:
    """Run an algorithm as a Prefect flow, and return the exit status."""
    check_machine(request.settings, request.game, request.launch)
    if request.launch.machine_rank:
        quiet_libraries()
        follow(Crew(request.settings, request.launch), partial(print, flush=True))
        return exits.DONE
    check_prefect_server()
    # A sweep's jobs share a process, and the last one's model may linger in a reference cycle.
    gc.collect()
    with (
        open_folder(request.run_dir.absolute(), request.config, comparable) as folder,
        output_to(folder.path / LOG) as console,
    ):
        source = source_of(request.game)
        check_source(folder.path, source)
        terminal = Terminal(console)
        terminal.plan(request)
        # Prefect's server starts while the libraries and the model load.
        with prefect_api(request.tracking.dir) as wait_for_prefect:
            with (
                progress_bar(console, request.jobs, folder.path) as bar,
                open_runner(
                    request.settings, request.game, request.launch, folder.path, terminal.say
                ) as runner,
            ):
                terminal.loaded(runner.device, runner.world_size)
                manifest = folder.begin(runner.revision, runner.world_size)
                write_source(folder.path, source)

                from flows.mlflow_tracker import mlflow_tracker
                from flows.prefect_tracker import PrefectTracker

                with mlflow_tracker(request, manifest, terminal.warn) as mlflow:
                    wait_for_prefect()
                    prefect = PrefectTracker(terminal.warn)
                    run = Run(request, runner, prefect, mlflow, terminal, bar)
                    try:
                        prefect.flow(algorithm, run)
                    except KeyboardInterrupt:
                        terminal.say(f"Stopped. To resume, add run_dir={request.run_dir}")
                        raise
            terminal.files(request.run_dir, run.halt)
        if request.hub.repo and run.halt:
            terminal.say("A halted run is not pushed. flows.export pushes its last good round.")
        elif request.hub.repo:
            export.run(
                export.ExportSettings(run_dir=request.run_dir, hub=request.hub), terminal.say
            )
    return exits.HALTED if run.halt else exits.DONE
