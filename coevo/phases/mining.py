"""Find the decisions that a role handles worst."""

from typing import Literal

from coevo.phases.miner import Miner, MiningSettings
from coevo.pipeline import Context, Outcome, Phase, Use
from coevo.runs.records import write_records
from coevo.runs.results import FAILURES


class MiningPhase(MiningSettings, Phase):
    kind: Literal["mining"]

    def run(self, context: Context) -> Outcome:
        miner = Miner(context, self)
        mined = miner.mine(context.model(context.role), context.seed)
        miner.keep_archive()
        write_records(context.out / FAILURES, mined.worst)
        return Outcome(
            metrics={"decisions": mined.decisions, "wrong": mined.wrong, "mined": len(mined.worst)}
        )

    def check(self, use: Use) -> None:
        use.need_teacher()

    @property
    def work(self) -> float:
        return self.asked
