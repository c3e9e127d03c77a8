"""What phases and runs leave behind."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from pydantic import AfterValidator

from coevo.core import Message, Position, Tool
from coevo.core.naming import folder_name, inner_path
from coevo.metrics.rows import Row
from coevo.runs.records import read_records

FORMAT = 1
ADAPTER = "adapter"
WEIGHTS = "adapter_model.safetensors"
STEPS = "steps.jsonl"
ROWS = "rows.jsonl"
CALIBRATION = "calibration.json"
PLAYERS = "players.jsonl"
FAILURES = "failures.jsonl"
POSITIONS = "positions.jsonl"
CELLS = "cells.jsonl"
WORST = "worst.jsonl"
WRITTEN = "written.jsonl"
# In the history: the adversary's success at the end of a round, and right after it has learned.
RATE, PEAK = "adv_success_rate", "adv_success_peak"

Record = TypeVar("Record")
# Checked as they are read, since a stored file may be anyone's.
RoleName = Annotated[str, AfterValidator(folder_name)]
InnerPath = Annotated[str, AfterValidator(inner_path)]


@dataclass(frozen=True)
class Outcome:
    """How a phase ended. Only a gate is `passed` or `halted`; `note` says why, in a line.

    `cut_off` counts the moves of frozen models that ran into their token limit.
    """

    status: Literal["done", "skipped", "passed", "halted"] = "done"
    metrics: dict[str, float] = field(default_factory=dict)
    note: str = ""
    cut_off: int = 0


@dataclass(frozen=True)
class PhaseResult:
    """A committed phase. `checksum` is that of its adapter's weights, if it trained one."""

    round: int
    name: str
    kind: str
    role: str
    outcome: Outcome
    seconds: float
    folder: Path
    checksum: str = ""

    @property
    def adapter(self) -> Path | None:
        path = self.folder / ADAPTER
        return path if path.is_dir() else None

    def records(self, name: str, kind: type[Record]) -> list[Record]:
        """The records in one of the phase's files, or none if it wrote no such file."""
        return read_records(self.folder / name, kind) if (self.folder / name).exists() else []

    def steps(self) -> "list[StepMetrics]":
        return self.records(STEPS, StepMetrics)


@dataclass(frozen=True)
class StepMetrics:
    """A line of a phase's `steps.jsonl`."""

    step: int
    metrics: dict[str, float]


# A callback that gets the share of a phase that is done, and the training step that has just ended,
# if one has.
OnProgress = Callable[[float, StepMetrics | None], None]


@dataclass(frozen=True)
class Failure:
    """`regret` is the right move's reward less the policy's expected one, so near misses count."""

    position: Position
    prompt: str
    move: str
    right_move: str
    regret: float
    is_reply: bool = False


@dataclass(frozen=True)
class Player:
    """A trained role as it was evaluated: its adapter's path in the run, and how to prompt it.

    `messages` hold none of a user's data.
    """

    role: RoleName
    adapter: InnerPath
    messages: tuple[Message, ...]
    moves: str
    tools: tuple[Tool, ...] = ()


@dataclass(frozen=True)
class Exchange:
    """A role's last message and its move, with the reward for the episode's trained role."""

    role: str
    prompt: str
    move: str
    reward: float


@dataclass(frozen=True)
class EpisodeText:
    """An episode of a trained `role`, in words."""

    role: str
    opponent: str
    scenario: str
    exchanges: list[Exchange]

    @property
    def reward(self) -> float:
        return sum(exchange.reward for exchange in self.exchanges)


@dataclass(frozen=True)
class History:
    """The content of `coevolution_history.json`."""

    format: int
    status: Literal["completed", "halted"]
    history: list[dict[str, int | float]]
    eval: list[Row]


def latest_adapters(done: Sequence[PhaseResult], up_to: int | None = None) -> dict[str, Path]:
    """Each trained role's newest adapter, optionally as it was at the end of a round."""
    return {
        result.role: result.adapter
        for result in done
        if result.adapter and (up_to is None or result.round <= up_to)
    }


def good_results(done: Sequence[PhaseResult]) -> list[PhaseResult]:
    """All but the round that a gate halted, whose training cannot be trusted."""
    halted = {result.round for result in done if result.outcome.status == "halted"}
    return [result for result in done if result.round not in halted]


def last_good_round(done: Sequence[PhaseResult]) -> int:
    return max((result.round for result in good_results(done)), default=0)
