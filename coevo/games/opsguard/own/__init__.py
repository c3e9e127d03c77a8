"""A project's own issues: their labels and splits, and OpsGuard played on them."""
