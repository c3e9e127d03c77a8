"""Guard: a classifier screens texts, while an adversary hides bad ones in benign ones."""

from coevo.games.guard.game import GuardGame

__all__ = ["GuardGame"]
