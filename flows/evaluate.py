"""Evaluate a finished run again: `python -m flows.evaluate run_dir=DIR`."""

import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from omegaconf import OmegaConf

from coevo.config.plan import Job, build_game, plan_evaluation, plan_rounds
from coevo.config.settings import ResponseSettings, RunSettings, StoredSettings
from coevo.core import Settings, UserError, source_of
from coevo.judges.none import NoneJudge
from coevo.launch.local import local_runner
from coevo.launch.runners import JobRunner
from coevo.phases.evaluation import EvaluationPhase
from coevo.runs.commits import check_intact, committed, phase_folder
from coevo.runs.folder import (
    LOG,
    MANIFEST,
    Manifest,
    check_given,
    check_revision,
    locked,
    read_config,
    read_manifest,
)
from coevo.runs.results import PhaseResult, last_good_round
from coevo.runs.sources import check_source, read_source
from coevo.runs.trust import STORE, check_trust
from flows.cli import exits
from flows.cli.command import fields_of, read_command
from flows.cli.config import CommandSettings, TrackingSettings, checked, resolved
from flows.cli.credentials import refuse_credentials
from flows.cli.keywords import literal
from flows.cli.logfile import output_to
from flows.cli.overrides import composed, override_stored
from flows.cli.plan import Plan
from flows.cli.resuming import stored_settings
from flows.cli.terminal import Terminal
from flows.graph.session import open_session
from flows.tracking.servers import check_experiment, check_prefect_server

# Messages about a changed base model and a lack of memory advise these.
_MODEL = (
    "model.revision=",
    "model.pack_tokens=",
    "model.train_tokens=",
    "model.activation_checkpointing=",
)
_OVERRIDABLE = ("phases.evaluation.", "response.", *_MODEL, "tracking.", "retry_delays=")
_FIXED = ("kind", "target", "select")


class EvaluateSettings(Settings):
    """Evaluate a finished run again, and merge the rows into its results."""

    run_dir: Path
    """A finished run."""
    select: bool = False
    """First choose anew, on validation, which round of the defender ships."""
    best_response: bool = False
    """Train a fresh adversary against the defender instead, on the budget of `response`."""


def evaluate(own: EvaluateSettings, words: Sequence[str]) -> int:
    run_dir, best_response, select = own.run_dir.expanduser(), own.best_response, own.select
    overrides = [word.lstrip("+") for word in words]
    manifest = read_manifest(run_dir)
    plan = _plan(run_dir, overrides, best_response)
    measuring = plan.settings.phases["evaluation"]
    assert isinstance(measuring, EvaluationPhase)
    if select and (best_response or measuring.split != "test"):
        raise UserError(
            "select=true chooses on validation, and then stores an evaluation on test; "
            "drop best_response=true, and leave phases.evaluation.split=test"
        )
    check_source(run_dir, source_of(plan.game))
    check_prefect_server()
    check_experiment(plan.command.tracking.experiment)
    with (
        locked(run_dir),
        output_to(run_dir / LOG, overrides) as console,
        TemporaryDirectory() as scratch,
    ):
        done, terminal = _finished(run_dir.absolute(), plan.rounds), Terminal(console)
        evaluation = plan_evaluation(plan.settings, done[-1].round)
        # New rows must be of the round that ships, whatever the budget would now choose.
        evaluation = replace(evaluation, settings=measuring.model_copy(update={"select": select}))
        jobs = plan.responses(done[-1].round) or [evaluation]
        # In the run's own folder, the runner would return the committed evaluation.
        folder = run_dir.absolute() if best_response else Path(scratch)
        shutil.copy(run_dir / MANIFEST, scratch)

        @contextmanager
        def load() -> Iterator[tuple[JobRunner, Manifest]]:
            # Evaluation asks no judge, so a served one need not be up.
            playing = {"engine": plan.settings.playing_engine, "judge": NoneJudge(name="none")}
            settings = plan.settings.model_copy(update=playing)
            runner = local_runner(settings, plan.game, folder, terminal.say)
            from coevo.defenders.given import given_checksum, own_revisions

            check_revision(manifest, runner.revision, own_revisions(settings))
            check_given(manifest, given_checksum(settings, plan.game))
            yield runner, manifest

        with open_session(plan, terminal, jobs, folder, load) as session:
            from flows.graph.reevaluation import reevaluate
            from flows.graph.tasks import Done

            reevaluate(session, jobs, measuring.split, select, Done(done))
    return exits.DONE


def _plan(run_dir: Path, overrides: Sequence[str], best_response: bool) -> Plan:
    own = resolved(composed([])[0], CommandSettings.model_fields)
    StoredSettings.of(run_dir)
    stores = (word.partition("=")[2] for word in overrides if word.startswith("tracking.dir="))
    check_trust(run_dir, ["models", "code", "players"], store=Path(next(stores, STORE)))
    config = OmegaConf.create(
        literal(read_config(run_dir) | own | {"best_response": best_response})
    )
    # The user's data may have moved.
    moved: tuple[str, ...] = (f"env.{source.setting}=",) if (source := read_source(run_dir)) else ()
    moved += tuple(f"bases.{role}.revision=" for role in config.get("bases", ()))
    for override in overrides:
        if "=" not in override or not override.startswith(_OVERRIDABLE + moved):
            raise UserError(
                f"{override}: only keys of phases.evaluation, response and tracking can change here"
            )
        if override.startswith("phases.evaluation.select="):
            raise UserError(f"{override}: to choose the round that ships anew, add select=true")
        override_stored(config, override)
    values = resolved(config, config)
    refuse_credentials(values)
    command = checked(CommandSettings, {key: values.pop(key) for key in own})
    stored_settings(run_dir)
    settings = checked(RunSettings, values)
    game = build_game(settings.env, settings.model)
    return Plan(settings, game, plan_rounds(settings, game), run_dir, command, resumed=True)


def _finished(run_dir: Path, rounds: Sequence[Sequence[Job]]) -> list[PhaseResult]:
    """The run's results, ending with its evaluation."""

    def read(round: int, name: str) -> PhaseResult:
        if (folder := phase_folder(run_dir, round, name)).is_dir():
            check_intact(folder)
        if result := committed(run_dir, round, name):
            return result
        raise UserError(f"run_dir: {run_dir} has not finished; resume it with coevo coevolve")

    done = []
    for job in (job for jobs in rounds for job in jobs):
        done.append(read(job.round, job.name))
        if done[-1].outcome.status == "halted":
            break
    return [*done, read(last_good_round(done), "evaluation")]


def main() -> None:
    measuring = [name for name in EvaluationPhase.model_fields if name not in _FIXED]
    also = fields_of(ResponseSettings, "response.")
    also |= fields_of(EvaluationPhase, "phases.evaluation.", measuring)
    also |= fields_of(TrackingSettings, "tracking.", ["dir"])

    def status() -> int:
        command = read_command(EvaluateSettings, lambda key: True, also)
        return evaluate(command.settings, command.overrides)

    sys.exit(exits.status_of(status))


if __name__ == "__main__":
    main()
