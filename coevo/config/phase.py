"""What every phase is: its settings, and a function from files to files."""

from abc import abstractmethod
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

from pydantic import Field

from coevo.core.parts import Part
from coevo.runs.results import Outcome
from coevo.training.settings import TrainSettings

# Both hold the run's phases, so they are named here for their types alone.
if TYPE_CHECKING:
    from coevo.config.uses import Use
    from coevo.pipeline.context import Context

# One episode has no spread from which to take an interval.
MIN_EPISODES = 2
Episodes = Annotated[int, Field(ge=MIN_EPISODES)]


class Phase(Part):
    """A step of a round. Checking a config imports its module, so import torch in `run`."""

    # Whether it is for one role, and so for an algorithm to list.
    has_role: ClassVar[bool] = True
    # Whether ZeRO may shard the model for it. DeepSpeed allows a process only one trainer.
    shards: ClassVar[bool] = True

    by_role: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """For a role, the keys of this phase that differ for it, as in `by_role.attacker.steps=20`."""
    kind: str = Field("phase", pattern=r"^\w+$")
    """The phase's folders are named for it."""

    def for_role(self, role: str) -> Self:
        return self.model_validate({**self.model_dump(), **self.by_role.get(role, {})})

    @abstractmethod
    def run(self, context: "Context") -> Outcome:
        """Read `context.done`, and write to `context.out`. Every worker runs all of it."""

    def check(self, use: "Use") -> None:
        """Refuse what cannot work, before any model loads."""

    def prepare(self, use: "Use") -> None:
        """Load what it needs, so that a wrong name fails before any training."""

    def idle(self, use: "Use") -> dict[str, str]:
        """Its keys that have no effect, each with the reason."""
        return {}

    @property
    def work(self) -> float:
        """A rough cost, in forward passes over one prompt, for estimates of the time left."""
        return 2.5 * self.rows if isinstance(self, TrainSettings) else 50
