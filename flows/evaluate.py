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
from coevo.launch.local import local_runner
from coevo.phases.plan import Job, build_game, plan_best_response, plan_evaluation, plan_rounds
from coevo.phases.settings import EvaluationPhase, RunSettings
from coevo.runs.commits import check_whole, committed, phase_folder
from coevo.runs.folder import LOG, check_revision, locked, read_config, read_manifest
from coevo.runs.reevaluations import add_rows
from coevo.runs.repair import repair
from coevo.runs.results import ROWS, PhaseResult, good_results, last_good_round
from coevo.runs.sources import check_source, read_source
from flows import exits
from flows.config import checked, import_from, resolved
from flows.logfile import output_to
from flows.progress import progress_bar
from flows.respond import respond
from flows.summary import write_summary
from flows.terminal import Terminal

# Messages about a changed base model and a lack of memory advise these.
_MODEL = ("model.revision=", "model.pack_tokens=", "model.activation_checkpointing=")
_OVERRIDABLE = ("phases.evaluation.", "response.", *_MODEL)


def evaluate(run_dir: Path, overrides: Sequence[str], best_response: bool = False) -> int:
    manifest = read_manifest(run_dir)
    settings = _settings(run_dir, overrides)
    game = build_game(settings.env, settings.model)
    check_source(run_dir, source_of(game))
    with locked(run_dir), output_to(run_dir / LOG) as console, TemporaryDirectory() as scratch:
        done = _finished(run_dir.absolute(), plan_rounds(settings, game))
        last, terminal = done[-1].round, Terminal(console)
        evaluation = plan_evaluation(settings, last)
        assert isinstance(evaluation.settings, EvaluationPhase)
        jobs = plan_best_response(settings, game, last) if best_response else [evaluation]
        # In the run's own folder, the runner would return the committed evaluation.
        folder = run_dir.absolute() if best_response else Path(scratch)
        with progress_bar(console, jobs, folder) as bar:
            playing = settings.model_copy(update={"engine": settings.playing_engine})
            runner = local_runner(playing, game, folder, terminal.say)
            check_revision(manifest, runner.revision)

            def run(job: Job, earlier: Sequence[PhaseResult]) -> PhaseResult:
                for notice in repair(phase_folder(folder, job.round, job.name), earlier):
                    terminal.warn(notice)
                bar.begin(job)
                return runner.run(job, earlier, lambda part, _: bar.advance(part))

            if best_response:
                rows = respond(run_dir, settings, jobs, done, run, terminal)
            else:
                rows = run(evaluation, good_results(done[:-1])).records(ROWS, Row)
        terminal.scores(rows, f"Evaluation on {evaluation.settings.split}")
        if best_response:
            terminal.say("\nThat success is a lower bound: a longer search may find more.")
        if evaluation.settings.split == "test":
            add_rows(run_dir, last, rows)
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
            raise UserError(
                f"{override}: only keys of phases.evaluation and of response can change here"
            )
        try:
            config.merge_with_dotlist([override])
        except (OmegaConfBaseException, YAMLError) as error:
            raise UserError(f"{override}: cannot read this value") from error
    # Evaluation asks no judge, so a served one need not be up.
    return checked(RunSettings, resolved(config) | {"judge": {"name": "none"}})


def _finished(run_dir: Path, rounds: Sequence[Sequence[Job]]) -> list[PhaseResult]:
    """The run's results, ending with its evaluation."""

    def read(round: int, name: str) -> PhaseResult:
        if (folder := phase_folder(run_dir, round, name)).is_dir():
            check_whole(folder)
        if result := committed(run_dir, round, name):
            return result
        raise UserError(f"run_dir: {run_dir} has not finished; resume it with flows.coevolve")

    done = []
    for job in (job for jobs in rounds for job in jobs):
        done.append(read(job.round, job.name))
        if done[-1].outcome.status == "halted":
            break
    return [*done, read(last_good_round(done), "evaluation")]


def main() -> None:
    parser = argparse.ArgumentParser(
        usage="python -m flows.evaluate run_dir=DIR [best_response=true] [KEY=VALUE ...]",
        description="Evaluate a finished run again, and merge the rows into its results. "
        "With best_response=true, train a fresh adversary against its defender instead, on the "
        "budget of response.rounds and response.attacks.",
        epilog="KEY is response.rounds, response.attacks, or phases.evaluation. and one of: "
        f"{', '.join(sorted(set(EvaluationPhase.model_fields) - {'kind'}))}.",
    )
    parser.add_argument("words", nargs="*", help=argparse.SUPPRESS)
    parser.add_argument("--config-dir", help="the folder of a game of your own")
    arguments = parser.parse_intermixed_args()
    import_from([arguments.config_dir] if arguments.config_dir else [])
    words = [word.lstrip("+") for word in arguments.words]
    folders = [word.removeprefix("run_dir=") for word in words if word.startswith("run_dir=")]
    if len(folders) != 1:
        parser.error("name one run with run_dir=DIR")
    asked = {word.lower() for word in words if word.startswith("best_response=")}
    if asked - {"best_response=true", "best_response=false"}:
        parser.error("best_response is true or false")
    overrides = [word for word in words if not word.startswith(("run_dir=", "best_response="))]
    run_dir, responding = Path(folders[0]).expanduser(), "best_response=true" in asked
    sys.exit(exits.status_of(lambda: evaluate(run_dir, overrides, responding)))


if __name__ == "__main__":
    main()
