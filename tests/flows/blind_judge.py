"""OpsGuard with a judge who is shown only a hash of each item, and so can only guess."""

from dataclasses import replace

from coevo.core import derive_seed
from coevo.games.opsguard import OpsGuard


class BlindJudge(OpsGuard):
    def case(self, state):
        case = super().case(state)
        return case and replace(case, text=f"item {derive_seed(case.text)}")
