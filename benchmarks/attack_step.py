"""A learning attacker's step: sample 40 moves, score them with the frozen defender, and update."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from benchmarks import models
from benchmarks.timing import by_one_pass
from coevo.attacks.arena import Arena
from coevo.attacks.cycles import Cycles, score_by_search
from coevo.attacks.learned import LearnerSettings
from coevo.attacks.learner import CHOSEN, ITEMS, SAMPLES, Learner
from coevo.attacks.search import Search
from coevo.core import Policy, Turn, View
from coevo.games.opsguard import OpsGuard
from coevo.models.backbone import Backbone
from coevo.play.baselines import scripted
from coevo.play.model_policy import ModelPolicy
from coevo.training.loop import Training
from coevo.training.settings import DpoSettings


@dataclass
class OnePass:
    """A defender in plain transformers: one batched pass, with a row for each distinct prompt."""

    backbone: Backbone
    adapter: Path
    known: dict[Turn, Mapping[str, float]] = field(default_factory=dict)

    def act(self, views: Sequence[View]) -> list[str]:
        return [max(own, key=own.__getitem__) for own in self.probabilities(views)]

    def probabilities(self, views: Sequence[View]) -> list[Mapping[str, float]]:
        new = {view.turn: view for view in views if view.turn not in self.known}
        for legal in {turn.legal for turn in new}:
            batch = [view for view in new.values() if view.turn.legal == legal]
            found = by_one_pass(self.backbone, self.adapter, [batch])
            self.known |= zip((view.turn for view in batch), found, strict=True)
        return [self.known[view.turn] for view in views]


def warm_start(model: str, folder: Path) -> Path:
    """So that the moves are as long as a real learner's."""
    learner = Learner(models.load(model, "tree"), models.SMOLLM, LearnerSettings(), folder)
    return learner.warm_start(OpsGuard(), "adversary", seed=0)


def attack_step(training: Training, steps: int, start: Path | None = None) -> None:
    """The defender's weights do not change its cost, so it plays under the same adapter."""
    game, backbone = OpsGuard(), training.causal
    with (
        TemporaryDirectory() as new,
        patch("coevo.models.plain_engine.GENERATE_ROWS", ITEMS * SAMPLES),
    ):
        if not (start := start or training.start):
            backbone.save(start := Path(new))
        defender: Policy = OnePass(backbone, start)
        if backbone.tree:
            defender = ModelPolicy(backbone, start, rounded=True)
        lineup = {**scripted(game), "defender": defender}
        arena = Arena(game, "adversary", "defender", game.metrics()[0], lineup)
        # A timed step ends with the next cycle's scores, so there is one more, which is not shown.
        settings = DpoSettings(steps=steps + 1, batch=ITEMS * CHOSEN, lr=1e-5)
        items = arena.items("validation", ITEMS * settings.steps, 0)
        cycles = Cycles(
            game, items, SAMPLES, CHOSEN, partial(score_by_search, Search(arena, 0), 0), 0
        )
        shown = training.on_step
        cycles.train(
            replace(
                training, start=start, on_step=lambda n, m: shown(n, m) if n <= steps else None
            ),
            settings,
            lambda adapter, _: ModelPolicy(backbone, adapter, rounded=True, temperature=1.0),
        )
