"""A game that is played on an OpenEnv server: coevo's own, or anybody's."""

from coevo.games.remote.game import Remote, connect

__all__ = ["Remote", "connect"]
