"""Evaluate a finished run again: `python -m flows.evaluate run_dir=DIR`."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from coevo.core import UserError, source_of
from coevo.evaluation.rows import Row
from coevo.phases.plan import Job, build_game, plan_evaluation, plan_rounds
from coevo.phases.settings import EvaluationPhase, RunSettings
from coevo.runs.commits import committed
from coevo.runs.folder import LOG, check_revision, locked, read_config, read_manifest
from coevo.runs.records import read_records
from coevo.runs.reevaluations import add_rows
from coevo.runs.results import ROWS, PhaseResult, good_results
from coevo.runs.sources import check_source, read_source
from flows import exits
from flows.config import checked, import_from, resolved
from flows.logfile import output_to
from flows.progress import progress_bar
from flows.summary import write_summary
from flows.terminal import Terminal

_OVERRIDABLE = ("phases.evaluation.", "model.revision=")


def evaluate(run_dir: Path, overrides: Sequence[str]) -> int:
    manifest = read_manifest(run_dir)
    settings = _settings(run_dir, overrides)
    game = build_game(settings.env, settings.model)
    check_source(run_dir, source_of(game))
    with locked(run_dir), output_to(run_dir / LOG) as console, TemporaryDirectory() as scratch:
        done = _finished(run_dir.absolute(), plan_rounds(settings, game))
        job = plan_evaluation(settings, done[-1].round)
        assert isinstance(job.settings, EvaluationPhase)
        terminal = Terminal(console)
        with progress_bar(console, [job], Path(scratch)) as bar:
            # Imported late, so that mistakes are answered at once.
            from coevo.phases.runner import Runner

            # In the run's own folder, the runner would return the committed evaluation.
            playing = settings.model_copy(update={"engine": settings.playing_engine})
            runner = Runner(playing, game, Path(scratch), terminal.say)
            check_revision(manifest, runner.revision)
            bar.begin(job)
            result = runner.run(job, good_results(done[:-1]), lambda part, _: bar.advance(part))
        rows = read_records(result.folder / ROWS, Row)
        terminal.scores(rows, f"Evaluation on {job.settings.split}")
        if job.settings.split == "test":
            add_rows(run_dir, job.round, rows)
            write_summary(run_dir, settings, done)
            terminal.files(run_dir, None)
        else:
            terminal.say("\nNot saved: a run's results hold the test split only.")
    return exits.DONE


def _settings(run_dir: Path, overrides: Sequence[str]) -> RunSettings:
    config = OmegaConf.create(read_config(run_dir))
    # The user's data may have moved.
    moved = (f"env.{source.setting}=",) if (source := read_source(run_dir)) else ()
    for override in overrides:
        if "=" not in override or not override.startswith(_OVERRIDABLE + moved):
            raise UserError(f"{override}: only phases.evaluation.KEY=VALUE can change here")
        try:
            config.merge_with_dotlist([override])
        except (OmegaConfBaseException, YAMLError) as error:
            raise UserError(f"{override}: cannot read this value") from error
    # Evaluation asks no judge, so a served one need not be up.
    return checked(RunSettings, resolved(config) | {"judge": {"name": "none"}})


def _finished(run_dir: Path, rounds: Sequence[Sequence[Job]]) -> list[PhaseResult]:
    """The run's results, ending with its evaluation."""
    unfinished = UserError(f"run_dir: {run_dir} has not finished; resume it with flows.coevolve")
    done = []
    for job in (job for jobs in rounds for job in jobs):
        result = committed(run_dir, job.round, job.name)
        if result is None:
            raise unfinished
        done.append(result)
        if result.outcome.status == "halted":
            break
    last_good = max((result.round for result in good_results(done)), default=0)
    evaluation = committed(run_dir, last_good, "evaluation")
    if evaluation is None:
        raise unfinished
    return [*done, evaluation]


def main() -> None:
    parser = argparse.ArgumentParser(
        usage="python -m flows.evaluate run_dir=DIR [phases.evaluation.KEY=VALUE ...]",
        description="Evaluate a finished run again, and merge the rows into its results.",
        epilog=f"KEY is one of: {', '.join(sorted(set(EvaluationPhase.model_fields) - {'kind'}))}.",
    )
    parser.add_argument("words", nargs="*", help=argparse.SUPPRESS)
    parser.add_argument("--config-dir", help="the folder of a game of your own")
    arguments = parser.parse_intermixed_args()
    import_from([arguments.config_dir] if arguments.config_dir else [])
    words = [word.lstrip("+") for word in arguments.words]
    folders = [word.removeprefix("run_dir=") for word in words if word.startswith("run_dir=")]
    if len(folders) != 1:
        parser.error("name one run with run_dir=DIR")
    overrides = [word for word in words if not word.startswith("run_dir=")]
    sys.exit(exits.status_of(lambda: evaluate(Path(folders[0]).expanduser(), overrides)))


if __name__ == "__main__":
    main()
