"""Searching a defender for attacks, and training nothing."""
