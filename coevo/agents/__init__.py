"""A user's tools, tasks and attacker's goals, as a game. docs/agents.md has the rules."""

from coevo.agents.game import AgentGame
from coevo.agents.suite import Goal, Suite, Task, call

__all__ = ["AgentGame", "Goal", "Suite", "Task", "call"]
