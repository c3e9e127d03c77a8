import pytest

from coevo.games.contract import GameContract
from coevo.games.opsguard import OpsGuard


class TestOpsGuard(GameContract):
    @pytest.fixture
    def game(self):
        return OpsGuard()

    def secrets(self, state, role):
        yield f"slot {state.index}"
        if role == "adversary":
            yield from (item.text.body for item in state.deal.slots if item)

    def budgets(self):
        return {"escalations": lambda state: state.escalations == 0}

    def lazy_moves(self, role):
        return ["shop bug end regular | bug feature question | label_bug approve_request"]
