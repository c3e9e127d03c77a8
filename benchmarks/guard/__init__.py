"""What a guard's run does not measure itself. docs/guard-results.md has the commands."""
