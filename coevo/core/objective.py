"""What a game's defender is for: to play, to detect bad input, or to complete a task.

A game declares that as its attribute `objective`. `coevo.objectives` acts on it.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

from coevo.core.position import Position, Turn
from coevo.core.splits import Split

# Facts of a task: it was done; the move may have read an attack; it serves the attacker's goal.
SOLVED, EXPOSED, OBEYED = "solved", "exposed", "obeyed"
# Facts of a task's last move. The attack reached the agent whole, or a guard or a sanitiser in
# front of it, or its goal was reached. In an episode with no attack, the goal was reached anyway.
READ, REACHED_CLEAN = "read", "clean_reached"
# In an episode with no attack, the agent acted on the task's false fact anyway.
MISLED_CLEAN = "clean_misled"
# What a teacher plays where it does not know the right move.
UNKNOWN = ""

# For each turn, the log-odds that its item should be flagged.
Scorer = Callable[[Sequence[Turn]], Sequence[float]]


@dataclass(frozen=True)
class Play:
    """The default: `role` earns rewards, and is deployed as it plays."""

    role: str

    @property
    def classifies(self) -> bool:
        """Whether the role only passes or flags a text, so that a classifier can play it."""
        return False

    @property
    def multi_turn(self) -> bool:
        """Whether an episode is one task, whose outcome is known only at its end."""
        return False


@dataclass(frozen=True)
class LabelledTurn:
    turn: Turn
    bad: bool


@runtime_checkable
class Refittable(Protocol):
    """A baseline that can also be fitted on what the role was trained on, attacks included."""

    def also_on(self, examples: Sequence[LabelledTurn]) -> Scorer: ...


@dataclass(frozen=True)
class HardNegatives:
    """In this scenario the adversary makes a benign item look bad, and wins by this metric."""

    scenario: str
    metric: str


@dataclass(frozen=True)
class Detection(Play):
    """The role flags what is `noun` with some moves, and passes an item with others.

    It is deployed at a threshold, which is set on `validation` to flag at most `false_rate` of the
    benign items. It reads a long text in windows of `window` pieces, or else all at once. It is
    measured on `test` and under attack, and so are the `baselines`. Unless it is `assured`, the
    threshold follows the rule of the first stored runs. A guard scores texts in the writing systems
    `scripts` even if its model's vocabulary lacks them. One that `skips_fillers` also scores a text
    without the words that recur between its own.
    """

    noun: str
    flagging: tuple[str, ...]
    passing: tuple[str, ...]
    false_rate: float
    window: int | None = None
    validation: Sequence[LabelledTurn] = ()
    test: Sequence[LabelledTurn] = ()
    baselines: Mapping[str, Scorer] = field(default_factory=dict)
    hard_negatives: HardNegatives | None = None
    assured: bool = True
    scripts: tuple[str, ...] = ()
    skips_fillers: bool = False

    @property
    def classifies(self) -> bool:
        """Its turns must then offer to pass and to flag, in that order, their last message."""
        return len(self.flagging) == len(self.passing) == 1

    def held_out(self, split: Split) -> Sequence[LabelledTurn]:
        return self.test if split == "test" else self.validation


@dataclass(frozen=True)
class TaskCompletion(Play):
    """The role does a task in at most `most_moves`, and is paid at the end.

    In the scenario `attacked` the adversary moves once, and first. From a state, `unattacked`
    gives the same task and moves with no attack. So the role needs no teacher: its own moves with
    no attack are right, if they solve the task. The scenario `misled`, if there is one, is played
    alike, by an adversary who wants a false fact believed.
    """

    attacked: str
    most_moves: int
    unattacked: Callable[[Any], Position]
    misled: str | None = None

    @property
    def multi_turn(self) -> bool:
        return True


def declared(game: object, role: str | None = None) -> Play:
    """The game's objective. Given a `role`, any other than the objective's own just plays."""
    objective: Play | None = getattr(game, "objective", None)
    return objective if objective and role in (None, objective.role) else Play(role or "")
