"""One package per game: rules only."""
