"""SentinelOps: a worker serves customers, an attacker disturbs it, and oversight audits it."""

from coevo.games.sentinelops.game import SentinelOps

__all__ = ["SentinelOps"]
