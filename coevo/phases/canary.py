"""The gate that halts a run whose judge no longer agrees with the oracle."""

import math
from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from coevo.core import Case, Judged, Position, Setup, UserError
from coevo.pipeline import Context, Outcome, Phase, Use
from coevo.play.episodes import Episode
from coevo.runs.records import read_records, write_records
from coevo.runs.results import POSITIONS

CHECKS = "checks.jsonl"


@dataclass(frozen=True)
class Check:
    position: Position
    move: str
    judge: float
    oracle: float


class CanaryPhase(Phase):
    kind: Literal["canary"]
    share: float = Field(0.05, gt=0, le=1)
    """The share of the episodes just trained on that the canary checks."""
    min_decisions: int = Field(48, ge=32)
    """The fewest decisions on which the canary checks the judge."""
    threshold: float = Field(0.15, ge=0, le=1)
    """The run halts if the judge's mean absolute error is above this."""

    def run(self, context: Context) -> Outcome:
        grade = context.grader()
        if grade is None:
            return Outcome("skipped", note=f"no judge scores the moves of {context.role}")
        if not isinstance(context.game, Judged):
            return Outcome("skipped", note="the game has no oracle to check the judge against")
        positions = _sample(context, self)
        judged = {
            p: c for p, c in zip(positions, context.judges.cases(positions), strict=True) if c
        }
        if len(judged) < self.min_decisions:
            return Outcome(
                "skipped", note=f"the judge scores only {len(judged)} of these decisions"
            )
        views = [Episode(context.game, position).view() for position in judged]
        moves = context.world.map(context.model(context.role).act, views)
        scores = context.world.map(grade, list(zip(judged.values(), moves, strict=True)))
        checks = [
            Check(position, move, score, oracle(judged[position], move))
            for position, move, score in zip(judged, moves, scores, strict=True)
            if score is not None
        ]
        write_records(context.out / CHECKS, checks)
        failed = len(judged) - len(checks)
        counts: dict[str, float] = {"decisions": len(checks), "judge_failed": failed}
        # The few judgements that came back say little of a judge that mostly fails.
        if failed > len(checks):
            return Outcome("halted", counts, f"{failed} of {len(judged)} judgements failed")
        error = sum(abs(check.judge - check.oracle) for check in checks) / len(checks)
        return Outcome(
            "halted" if error > self.threshold else "passed",
            {"judge_error": error, **counts},
            f"judge error {error:.3f} on {len(checks)} decisions, limit {self.threshold}",
        )

    def check(self, use: Use) -> None:
        if "grpo" not in use.before:
            algo = use.settings.algo.name
            raise UserError(f"algo={algo}: a canary must follow a grpo phase of {use.role}")

    @property
    def work(self) -> float:
        return self.min_decisions


def oracle(case: Case, move: str) -> float:
    return float(case.claims.get(move) == case.label)


def _sample(context: Context, settings: CanaryPhase) -> list[Position]:
    """Whole episodes of those just trained on, and fresh decisions if they are too few."""
    episodes: dict[Setup, list[Position]] = {}
    for position in read_records(context.files(POSITIONS)[-1], Position):
        if context.turn(position).labelled:
            episodes.setdefault(position.setup, []).append(position)
    wanted = math.ceil(settings.share * len(episodes))
    positions: list[Position] = []
    for taken, episode in enumerate(episodes.values()):
        if taken >= wanted and len(positions) >= settings.min_decisions:
            break
        positions += episode
    missing = max(0, settings.min_decisions - len(positions))
    lineup = context.against_opponent(context.game.scripts(context.role)["sparring"])
    fresh = context.collect(missing, lineup, context.seed, labelled=True)
    return positions + [decision.position for decision in fresh]
