"""Duel: an attacker names an exploit, and a defender names the control that stops it."""

from coevo.games.duel.game import Duel

__all__ = ["Duel"]
