"""A role's first adapter, from a script's play."""

from typing import Literal

from coevo.core import check_known, derive_seed
from coevo.pipeline import (
    Context,
    Example,
    Outcome,
    Phase,
    TrainSettings,
    Use,
    demonstrations,
    imitate,
)

FORMAT_ONLY = "format"


class WarmStartPhase(TrainSettings, Phase):
    kind: Literal["warm_start"]
    teach: str = "teacher"
    """The script to imitate. `format` is every legal move alike, and so no answers."""
    scenario: str | None = None
    """If set, the only one that is played."""

    def run(self, context: Context) -> Outcome:
        if self.teach == FORMAT_ONLY:
            return imitate(context, self, _every_move(context, self.rows), mixed=False)
        shown = demonstrations(context, self.rows, context.seed, self.teach, scenario=self.scenario)
        return imitate(context, self, shown)

    def check(self, use: Use) -> None:
        use.need_script("teach", self.teach, FORMAT_ONLY)
        if self.scenario:
            trained = [scenario.name for scenario in use.game.scenarios if scenario.trained]
            check_known(f"{use.key}: the game", "trained scenario", self.scenario, trained)

    @property
    def work(self) -> float:
        # With every move, many rows share each prompt.
        return (0.5 if self.teach == FORMAT_ONLY else 2.5) * self.rows


def _every_move(context: Context, count: int) -> list[Example]:
    """At positions that random play reaches. Side by side, a position's moves share its prompt."""
    examples: list[Example] = []
    while len(examples) < count:
        seed = derive_seed(context.seed, len(examples))
        for played in demonstrations(context, 16, seed, "random"):
            moves = context.turn(played.position).listed or (played.move,)
            examples += [Example(played.position, move) for move in moves]
    return examples[:count]
