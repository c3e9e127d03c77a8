"""Runs jobs in this process, on one base model that stays loaded."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from coevo.core import ALONE, Batched, Game, World, naming_a_full_disk, naming_a_lack_of_memory
from coevo.models.backbone import Backbone
from coevo.models.embedder import Embedder
from coevo.models.loading import base_revision
from coevo.phases import best_response, canary, dpo, evaluation, grpo, imitation, mining, validation
from coevo.phases.checks import check_payment
from coevo.phases.context import Context
from coevo.phases.headway import Headway
from coevo.phases.judging import Judges
from coevo.phases.plan import Job
from coevo.phases.policies import Policies
from coevo.phases.settings import DpoPhase, RunSettings
from coevo.phases.steps import expand
from coevo.play.chat_client import ChatClient
from coevo.runs.checkpoints import remove_checkpoint
from coevo.runs.commits import Receipt, commit, committed, lineage, open_draft, phase_folder
from coevo.runs.records import write_records
from coevo.runs.results import STEPS, OnProgress, Outcome, PhaseResult
from coevo.training.settings import TrainSettings

PHASES: Mapping[str, Callable[[Context, Any], Outcome]] = {
    "warm_start": imitation.warm_start,
    "grpo": grpo.run,
    "canary": canary.run,
    "dpo": dpo.run,
    "mining": mining.run,
    "replay": imitation.replay,
    "validation": validation.run,
    "evaluation": evaluation.run,
    "best_response": best_response.run,
}


class Runner:
    def __init__(
        self,
        settings: RunSettings,
        game: Game[Any],
        run_dir: Path,
        announce: Callable[[str], None],
        world: World = ALONE,
    ) -> None:
        self._world, self.world_size = world, world.size
        self._settings, self._game, self._run_dir = settings, game, run_dir
        # Reached and loaded now, so that a wrong name fails before any training.
        if isinstance(game, Batched):
            check_payment(settings, game)
        self._judges = Judges(game, settings)
        self._clients = {
            role: ChatClient.checked(endpoint, f"players.{role}")
            for role, endpoint in settings.players.items()
        }
        self._embedder = cache(Embedder)
        self._backbone = Backbone.load(settings.model, settings.lora, settings.engine, announce)
        self.revision = base_revision(settings.model)
        self.device = str(self._backbone.base.device)

    def load_embedders(self) -> None:
        """Ahead of their phases, so that a wrong name fails before any training."""
        for step in expand(self._settings, self._game, self._settings.algo.round):
            if isinstance(phase := self._settings.phases[step.phase].for_role(step.role), DpoPhase):
                self._embedder(phase.embedder)

    def run(
        self,
        job: Job,
        done: Sequence[PhaseResult],
        on_progress: OnProgress = lambda fraction, step: None,
    ) -> PhaseResult:
        """Run and commit a job, unless it is committed already."""
        if not phase_folder(self._run_dir, job.round, job.name).is_dir():
            self.execute(job, done, on_progress)
        result = committed(self._run_dir, job.round, job.name)
        assert result
        return result

    def execute(
        self,
        job: Job,
        done: Sequence[PhaseResult],
        on_progress: OnProgress = lambda fraction, step: None,
    ) -> None:
        """Every worker writes the same files. Only the first one's are kept."""
        folder = phase_folder(self._run_dir, job.round, job.name)
        with (
            naming_a_full_disk(),
            naming_a_lack_of_memory(f"round {job.round} {job.name}", self._ways_to_fit(job)),
        ):
            if self._world.rank:
                with TemporaryDirectory() as scratch:
                    self._write(job, done, on_progress, Path(scratch))
            else:
                draft = open_draft(folder)
                commit(draft, folder, self._write(job, done, on_progress, draft))
                remove_checkpoint(folder)

    def _write(
        self, job: Job, done: Sequence[PhaseResult], on_progress: OnProgress, out: Path
    ) -> Receipt:
        folder, after = phase_folder(self._run_dir, job.round, job.name), lineage(done)
        policies = Policies(self._backbone, done)
        headway = Headway(folder, after, policies, self._world)
        context = Context(
            settings=self._settings,
            game=self._game,
            backbone=self._backbone,
            policies=policies,
            players=policies.served(self._clients),
            judges=self._judges,
            embedder=self._embedder,
            job=job,
            done=done,
            out=out,
            on_progress=on_progress,
            world=self._world,
            headway=headway,
        )
        outcome = PHASES[job.settings.kind](context, job.settings)
        outcome = replace(outcome, cut_off=policies.write(out, self._world))
        if headway.steps:
            write_records(out / STEPS, headway.steps)
        return Receipt(job.settings.kind, job.role, outcome, headway.seconds, after)

    def _ways_to_fit(self, job: Job) -> str:
        model, phases = self._settings.model, self._settings.phases
        ways = [f"lower ++model.pack_tokens from {model.pack_tokens}"] * bool(self._backbone.tree)
        if not isinstance(job.settings, TrainSettings):
            return ", or ".join([*ways, "use a smaller model in a new run_dir"])
        if not model.activation_checkpointing:
            ways.append("set model.activation_checkpointing=true")
        keys = (key for key, phase in phases.items() if phase.for_role(job.role) == job.settings)
        batch = f"phases.{next(keys, job.settings.kind)}.batch"
        return ", or ".join([*ways, f"in a new run_dir lower {batch} and raise its accumulate"])
