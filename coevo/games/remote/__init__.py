"""A game that is played on an OpenEnv server: coevo's own, or anybody's."""

from coevo.games.remote.game import connect
from coevo.games.remote.remote import Remote

__all__ = ["Remote", "connect"]
