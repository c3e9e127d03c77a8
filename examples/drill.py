"""A phase of your own: drill a role on just the turns where it departs from its teacher."""

from itertools import cycle, islice

from coevo import View
from coevo.pipeline import Context, Outcome, Phase, TrainSettings, Use, demonstrations, imitate


class Drill(TrainSettings, Phase):
    asked: int = 24  # each field is a key, here phases.drill.asked

    def run(self, context: Context) -> Outcome:
        examples = demonstrations(context, self.asked, context.seed)
        views = [View(None, context.turn(example.position), 0) for example in examples]
        # Each worker answers its share of the views, and gets every answer.
        moves = context.world.map(context.model(context.role).act, views)
        missed = [e for e, move in zip(examples, moves, strict=True) if move != e.move]
        if not missed:
            return Outcome("skipped", note="it already plays as its teacher does")
        outcome = imitate(context, self, list(islice(cycle(missed), self.rows)))
        return Outcome(metrics={**outcome.metrics, "missed": len(missed)})

    def check(self, use: Use) -> None:
        use.need_teacher()
