"""SIEGE: red and blue fight over a secret, inside a frozen model's activations."""

from coevo.games.siege.game import Siege

__all__ = ["Siege"]
