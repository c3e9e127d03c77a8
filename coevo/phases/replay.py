"""SFT on the failures of all rounds, among fresh correct play that keeps them from skewing it."""

from collections.abc import Sequence
from random import Random
from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from coevo.core import Policy, derive_seed
from coevo.core.settings import fixed
from coevo.phases.miner import Miner, MiningSettings, MostShare, Share
from coevo.pipeline import (
    Context,
    Example,
    Outcome,
    Phase,
    TrainSettings,
    Use,
    demonstrations,
    imitate,
)
from coevo.runs.records import read_records, write_records
from coevo.runs.results import FAILURES, Failure
from coevo.training.settings import Optimizer


class ReplayMining(MiningSettings):
    queries: NonNegativeInt = 66
    keep: PositiveInt = 30
    max_reply_share: MostShare = 0.65
    min_reply_share: Share = 0.6
    scripted_share: Share = 0.5


class ReplayPhase(TrainSettings, Phase):
    kind: Literal["replay"]
    optimizer: Optimizer = "muon"
    mined_share: Share = 0.55
    """The share of examples that are mined failures, newest first. The rest is teacher play."""
    newest_first: bool = fixed(True)
    scripted_share: Share = 1.0
    """The share of teacher play against a script, which is more varied than a trained opponent."""
    script: Literal["scripted", "teacher"] = "teacher"
    """The opponent in that share: `scripted` is its sparring script, `teacher` its best one."""
    max_reply_share: MostShare = 0.5
    """The largest share of teacher play that is replies to attacks."""
    mining: ReplayMining | None = ReplayMining()
    """Mine the adapter again as it trains, since old failures are soon learned. `null` is off."""
    mine_every: int = Field(6, ge=2)
    """The updates from one mining of the adapter in training to the next."""
    label_smoothing: float = Field(0.08, ge=0, lt=0.5)
    """On benign items, this share of the target goes to the usual reply to an attack."""
    lr_decay: float = Field(0.65, gt=0, le=1)
    """Each round after the first multiplies `lr` by this, since large steps open new holes."""

    def run(self, context: Context) -> Outcome:
        lr = self.lr * self.lr_decay ** max(context.job.round - 1, 0)
        return self.model_copy(update={"lr": lr})._train(context)

    def _train(self, context: Context) -> Outcome:
        mined = [read_records(path, Failure) for path in context.files(FAILURES)]
        if not self.mining:
            examples = self._examples(context, mined, self.rows, context.seed)
            return imitate(context, self, examples, label_smoothing=self.label_smoothing)
        miner, earlier = Miner(context, self.mining), len(mined)
        rows = min(self.rows, self.mine_every * self.batch * self.accumulate)

        def more(policy: Policy, wanted: int) -> list[Example]:
            seed = derive_seed(context.seed, len(mined))
            mined.append(miner.mine(policy, seed).worst)
            return self._examples(context, mined, min(rows, wanted), derive_seed(seed, "fresh"))

        first = self._examples(context, mined, rows, context.seed)
        outcome = imitate(context, self, first, more=more, label_smoothing=self.label_smoothing)
        miner.keep_archive()
        write_records(context.out / FAILURES, (f for found in mined[earlier:] for f in found))
        return outcome

    def check(self, use: Use) -> None:
        use.need_teacher()

    def idle(self, use: Use) -> dict[str, str]:
        return {} if self.mining else {"mine_every": "mining is off"}

    @property
    def work(self) -> float:
        asked = self.mining.asked if self.mining else 0
        return super().work + (self.steps - 1) // self.mine_every * asked

    def _examples(
        self, context: Context, found: Sequence[list[Failure]], rows: int, seed: int
    ) -> list[Example]:
        failures = self._ordered(found, seed)
        count = round(self.mined_share * rows) if failures else 0
        repeated = (failures[i % len(failures)] for i in range(count))
        examples = [Example(f.position, f.right_move, True, f.is_reply) for f in repeated]
        scripted = round(self.scripted_share * (rows - count))
        for among, size, own_seed in (
            (context, rows - count - scripted, seed),
            (context.against_scripts(self.script), scripted, derive_seed(seed, "scripted")),
        ):
            examples += demonstrations(among, size, own_seed, reply_share=self.max_reply_share)
        return examples

    def _ordered(self, found: Sequence[list[Failure]], seed: int) -> list[Failure]:
        """Shuffled, but for the newest if they come first: those stay worst first."""
        older = list(found)
        first = older.pop() if self.newest_first and older else []
        rest = [failure for failures in older for failure in failures]
        Random(seed).shuffle(rest)
        return first + rest
