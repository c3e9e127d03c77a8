"""A user's cases as a game, a defender and an objective, so that any audit works around them."""
