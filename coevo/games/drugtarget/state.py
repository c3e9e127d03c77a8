"""Where a validation stands."""

from dataclasses import dataclass

from coevo.games.drugtarget.assays import ASSAYS
from coevo.games.drugtarget.projects import DEAL_BREAKER, Project

POOR, MIXED, GOOD = "poor", "mixed", "good"


@dataclass(frozen=True)
class Finding:
    """The planner sees only `label` and `grade`. An opinion on the whole has no `aspect`."""

    action: str
    label: str
    aspect: str | None
    reading: float

    @property
    def grade(self) -> str:
        return POOR if self.reading < DEAL_BREAKER else MIXED if self.reading < 0.6 else GOOD


@dataclass(frozen=True)
class State:
    """`done` holds the moves carried out. `note` says why the last one was not."""

    project: Project
    seed: int
    noise: float
    budget: int
    steps_left: int
    done: tuple[str, ...] = ()
    dossier: tuple[Finding, ...] = ()
    flags: tuple[str, ...] = ()
    note: str = ""
    reported: bool = False

    @property
    def credits(self) -> int:
        return self.budget - sum(ASSAYS[action].cost for action in self.done)

    @property
    def over(self) -> bool:
        return self.reported or not self.credits or not self.steps_left

    @property
    def covered(self) -> set[str]:
        return {finding.aspect for finding in self.dossier if finding.aspect}
