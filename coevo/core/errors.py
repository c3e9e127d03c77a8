"""The errors that commands show without a traceback."""


class UserError(Exception):
    """A mistake in the user's config or input. The message names the cause and the fix."""


class Unreachable(UserError):
    """A game that is played elsewhere could not say what a move led to."""
