"""A running phase's progress, and when to write it as a checkpoint.

A resumed phase starts over. Its policies have cached their answers, so it costs next to nothing
until it is back where it was, and there its trainer skips the steps that are done.
"""

import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from coevo.core import ProcessGroup
from coevo.pipeline.policies import Policies
from coevo.runs.checkpoints import Checkpoint, Share, read_checkpoint, write_checkpoint
from coevo.runs.results import StepMetrics
from coevo.training.snapshots import Snapshot

# A checkpoint is followed by this many times its own cost in work, so they take 1% of the time.
WORK_PER_CHECKPOINT = 100


class Checkpointer:
    def __init__(self, folder: Path, lineage: str, policies: Policies, world: ProcessGroup) -> None:
        self._folder, self._policies, self._world = folder, policies, world
        self._terms = f"{lineage}, {world.size} workers, ZeRO {world.zero}"
        self._started = self._due = time.perf_counter()
        self.steps: list[StepMetrics] = []
        self.counts: Counter[str] = Counter()
        self.snapshot: Snapshot | None = None
        if (found := read_checkpoint(folder)) and found[0].terms == self._terms:
            self._restore(*found)

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._started

    def mark(self, tensors: Callable[[], bytes] = bytes) -> None:
        """Mark a point from which the phase can resume. Every worker must call it."""
        # Done even if no checkpoint is written, since a run that resumed here would start so too.
        self._policies.forget_prompts()
        # Once there are steps, a checkpoint without the trainer's tensors would lose them.
        if self.steps and tensors is bytes:
            return
        began = time.perf_counter()
        if not self._world.exchange(began >= self._due)[0]:
            return
        shares = self._world.exchange(Share(self._policies.new, dict(self.counts)))
        checkpoint, trainer = Checkpoint(self._terms, self.seconds, self.steps, shares), tensors()
        if self._world.rank == 0:
            write_checkpoint(self._folder, checkpoint, trainer)
        self._due = began + WORK_PER_CHECKPOINT * (time.perf_counter() - began)

    def _restore(self, checkpoint: Checkpoint, tensors: bytes) -> None:
        share = checkpoint.shares[self._world.rank]
        self._policies.new.update(share.answers)
        self.counts.update(share.counts)
        self.steps += checkpoint.steps
        self._started -= checkpoint.seconds
        self.snapshot = Snapshot(len(self.steps), tensors) if tensors else None
