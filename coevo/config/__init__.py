"""A run's typed settings, its plan, and the checks that need no model."""
