"""Drug-target validation: go or no-go on a budget. It is a simulation of no real target."""

from coevo.games.drugtarget.game import DrugTarget

__all__ = ["DrugTarget"]
