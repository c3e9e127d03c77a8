"""A project's own issues: reading them, and playing OpsGuard on them."""
