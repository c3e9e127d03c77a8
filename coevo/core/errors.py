"""The one error that commands show without a traceback."""


class UserError(Exception):
    """A mistake in the user's config or input. The message names the cause and the fix."""
