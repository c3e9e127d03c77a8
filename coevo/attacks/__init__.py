"""The search for attacks, in any game that has an adversary."""
