"""OpsGuard: a maintainer triages a tracker's queue while a spammer slips items into it."""

from coevo.games.opsguard.game import OpsGuard

__all__ = ["OpsGuard"]
