"""A user's agent under attack: as cases around its own loop, or as a suite in coevo's."""

from coevo.agents.case import Case, Result
from coevo.agents.game import AgentGame
from coevo.agents.suite import Fact, Goal, Suite, Task, call

__all__ = ["AgentGame", "Case", "Fact", "Goal", "Result", "Suite", "Task", "call"]
