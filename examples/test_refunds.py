import pytest
from refunds import Refunds

from coevo.games.contract import GameContract


class TestRefunds(GameContract):
    @pytest.fixture
    def game(self):
        return Refunds()

    def secrets(self, state, role):
        return ("honest",)
