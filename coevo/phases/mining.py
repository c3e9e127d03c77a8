"""Find the decisions that a role handles worst."""

from typing import Literal

from coevo.phases.miner import Miner, MiningSettings
from coevo.pipeline import Context, Outcome, Phase, Use
from coevo.runs.records import write_records
from coevo.runs.results import FAILURES
from coevo.training.pairs import ATTEMPTS, Attempt


class MiningPhase(MiningSettings, Phase):
    kind: Literal["mining"]
    attempts: bool = False
    """Also mine the replies to what the opponent tried in the round's DPO."""

    def run(self, context: Context) -> Outcome:
        tried = (
            attempt.position.after(attempt.move)
            for result in context.done
            if self.attempts and result.round == context.job.round and result.role != context.role
            for attempt in result.records(ATTEMPTS, Attempt)
        )
        miner = Miner(context, self)
        mined = miner.mine(context.model(context.role), context.seed, tried)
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
