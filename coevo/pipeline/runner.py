"""Runs jobs in this process, on one base model that stays loaded."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from coevo.config.plan import Job
from coevo.config.settings import RunSettings
from coevo.config.uses import every_use
from coevo.core import ALONE, Game, ProcessGroup, explain_full_disk, explain_out_of_memory
from coevo.defenders.given import given_adapters
from coevo.models.backbone import Backbone
from coevo.models.loading import base_revision
from coevo.pipeline.checkpointer import Checkpointer
from coevo.pipeline.context import Context
from coevo.pipeline.judging import Judges
from coevo.pipeline.policies import Policies, role_base
from coevo.play.chat_client import ChatClient
from coevo.runs.checkpoints import remove_checkpoint
from coevo.runs.commits import Receipt, commit, committed, lineage, open_draft, phase_folder
from coevo.runs.folder import day_of
from coevo.runs.records import write_records
from coevo.runs.results import STEPS, OnProgress, PhaseResult
from coevo.training.settings import TrainSettings


class Runner:
    def __init__(
        self,
        settings: RunSettings,
        game: Game[Any],
        run_dir: Path,
        announce: Callable[[str], None],
        world: ProcessGroup = ALONE,
    ) -> None:
        self._world, self.world_size = world, world.size
        self._settings, self._game, self._run_dir = settings, game, run_dir
        self._judges = Judges(game, settings)
        self._clients = {
            role: ChatClient(endpoint, f"players.{role}")
            for role, endpoint in settings.players.items()
        }
        # Reached now, so that a wrong address fails before the model loads.
        settings.judge.prepare()
        for client in self._clients.values():
            client.check()
        self._given = given_adapters(settings, game)
        self._backbone = Backbone.load(settings.model, settings.lora, settings.engine, announce)
        self._own = {role: role_base(settings, game, role, announce) for role in settings.bases}
        # Loaded now, so that a misfit adapter fails early, and its slot exists before training.
        for role, adapter in self._given.items():
            if isinstance(base := self._own.get(role, self._backbone), Backbone):
                base.slots.for_play(adapter)
        self.revision = base_revision(settings.model)
        self.device = str(self._backbone.base.device)

    def prepare(self) -> None:
        """Load what the phases need, so that a wrong name fails before any training."""
        for use in every_use(self._settings, self._game):
            use.phase.prepare(use)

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
            explain_full_disk(),
            explain_out_of_memory(f"round {job.round} {job.name}", self._ways_to_fit(job)),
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
        for base in (self._backbone, *self._own.values()):
            base.set_day(day_of(self._run_dir))
        policies = Policies(self._backbone, done, self._own, exact=not job.settings.has_role)
        checkpointer = Checkpointer(folder, after, policies, self._world)
        context = Context(
            settings=self._settings,
            game=self._game,
            backbone=self._backbone,
            policies=policies,
            players=policies.served(self._clients, self._settings.env.adversary),
            judges=self._judges,
            job=job,
            done=done,
            run_dir=self._run_dir,
            out=out,
            on_progress=on_progress,
            world=self._world,
            checkpointer=checkpointer,
            given=self._given,
        )
        outcome = job.settings.run(context)
        outcome = replace(outcome, cut_off=policies.write(out, self._world))
        if checkpointer.steps:
            write_records(out / STEPS, checkpointer.steps)
        return Receipt(job.settings.kind, job.role, outcome, checkpointer.seconds, after)

    def _ways_to_fit(self, job: Job) -> str:
        model, phases = self._settings.model, self._settings.phases
        pack = self._backbone.pack_tokens
        if not isinstance(job.settings, TrainSettings):
            return f"lower ++model.pack_tokens from {pack}, or use a smaller model in a new run_dir"
        ways = []
        if self._backbone.tree and self._world.zero < 3:
            ways.append(
                f"set ++model.train_tokens={max(1, min(pack, model.train_tokens or pack) // 2)}"
            )
        ways.append(f"lower ++model.pack_tokens from {pack}")
        if not model.activation_checkpointing:
            ways.append("set model.activation_checkpointing=true")
        keys = (key for key, phase in phases.items() if phase.for_role(job.role) == job.settings)
        batch = f"phases.{next(keys, job.settings.kind)}.batch"
        return ", or ".join([*ways, f"in a new run_dir lower {batch} and raise its accumulate"])
