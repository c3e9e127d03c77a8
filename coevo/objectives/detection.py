"""A defender that is deployed as a detector, at a threshold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from coevo.attacks.arena import Arena
from coevo.core import (
    ALONE,
    Detection,
    LabelledTurn,
    Message,
    Policy,
    ProcessGroup,
    Scorer,
    Turn,
    View,
)
from coevo.core.objective import Refittable
from coevo.defenders.deploying import foreign_guard, stored_detector
from coevo.defenders.detector import Detector
from coevo.defenders.reading import READING, Reading, exported_reading
from coevo.metrics.intervals import f1_interval
from coevo.metrics.matches import Match
from coevo.metrics.rows import CLEAN, FALSE_REJECT, Row
from coevo.models.settings import DefenderSettings
from coevo.objectives.play import Budget, Objective, Unsearched
from coevo.play.episodes import Lineup
from coevo.runs.records import write_json
from coevo.runs.results import CALIBRATION


@dataclass(frozen=True)
class DetectionObjective(Objective):
    """In training, the likeliest of several moves is played. Deployed, a threshold decides."""

    detection: Detection

    def deployed(self, playing: Policy, world: ProcessGroup) -> Policy:
        alone = Detector.of(self.detection, playing)
        shared = replace(alone, scorer=partial(world.map, alone.scorer))
        return replace(alone, stored=shared.calibration)

    def store(self, deployed: Policy, folder: Path) -> None:
        assert isinstance(deployed, Detector)
        write_json(folder / CALIBRATION, deployed.calibration)

    @property
    def false_rate(self) -> float:
        return self.detection.false_rate

    def hard_negative_arena(self, lineup: Lineup, world: ProcessGroup = ALONE) -> Arena | None:
        if not (own := self.detection.hard_negatives):
            return None
        arena = self.arena(lineup, world)
        return replace(arena, success=self._metric(own.metric), scenario=own.scenario)

    def unsearched(
        self,
        match: Match,
        defender: Policy,
        budget: Budget,
        world: ProcessGroup,
        after_benign: Callable[[], None],
    ) -> Unsearched:
        items = replace(match, opponent="none", scenario=CLEAN)
        held_out = self._held_out(items, defender, budget, world, after_benign)
        played = super().unsearched(match, defender, budget, world, after_benign)
        return replace(held_out, rows=played.rows + held_out.rows)

    def under_attack(
        self, match: Match, deployed: Policy, attacks: Callable[[], Sequence[Turn]]
    ) -> list[Row]:
        assert isinstance(deployed, Detector)
        through = [not deployed.exceeds(score) for score in deployed.scores(attacks())]
        return [match.share(self.env.success_metric or f"{self.detection.noun}_missed", through)]

    def rivals(self, imitated: Callable[[], Sequence[tuple[Turn, str]]]) -> dict[str, Policy]:
        own, scorers = self.detection, dict[str, Scorer]()
        for name, scorer in own.baselines.items():
            scorers[name] = scorer
            if isinstance(scorer, Refittable):
                examples = [LabelledTurn(turn, move in own.flagging) for turn, move in imitated()]
                scorers[f"{name}_hardened"] = scorer.also_on(examples)
        # A baseline that was fitted on excerpts would only get more false positives from windows.
        reading = own if own.classifies else replace(own, window=None)
        return {name: Detector(reading, scorer) for name, scorer in scorers.items()}

    def most_queries(self, attacks: int, budget: Budget) -> int:
        return super().most_queries(attacks, budget) + len(self.detection.held_out(budget.split))

    def _held_out(
        self,
        match: Match,
        defender: Policy,
        budget: Budget,
        world: ProcessGroup,
        after_benign: Callable[[], None],
    ) -> Unsearched:
        """False positive and false negative rates, on each of the split's items once."""
        own, examples = self.detection, self.detection.held_out(budget.split)
        if isinstance(defender, Detector):
            flagged = world.map(defender.flags, examples)
        else:
            self._flags(defender, [example for example in examples if not example.bad])
            after_benign()
            flagged = self._flags(defender, examples)
        bad = [example.bad for example in examples]
        pairs = list(zip(flagged, examples, strict=True))
        rows = [
            match.share(FALSE_REJECT, [flag for flag, example in pairs if not example.bad]),
            match.share(f"{own.noun}_missed", [not flag for flag, example in pairs if example.bad]),
        ]
        if any(bad):
            where = match.role, match.policy, match.opponent, match.scenario
            rows.append(Row(*where, f"{own.noun}_f1", *f1_interval(flagged, bad), len(bad)))
        wrong = [e.turn.messages[-1].content for flag, e in pairs if flag and not e.bad]
        return Unsearched(rows, wrong)

    def _flags(self, defender: Policy, examples: Sequence[LabelledTurn]) -> list[bool]:
        """An item that gets no verdict counts as misclassified, whatever its label."""
        moves = defender.act([View(None, example.turn, 0) for example in examples])
        parsed = ((e.turn.legal.parse(move), e) for move, e in zip(moves, examples, strict=True))
        return [move in self.detection.flagging if move else not e.bad for move, e in parsed]


@dataclass(frozen=True)
class GuardObjective(DetectionObjective):
    """A guard only passes or flags, so its threshold decides in training too."""

    def in_play(self, policy: Policy, calibrated: bool = True) -> Policy:
        return Detector.of(self.detection, policy, None if calibrated else 0)

    def as_given(self, policy: Policy, given: DefenderSettings) -> Policy:
        if reading := exported_reading(given):
            return stored_detector(self.detection, policy, reading, given.threshold)
        return foreign_guard(self.detection, policy, given)

    def deployed(self, playing: Policy, world: ProcessGroup) -> Policy:
        return playing

    def passes(self, defender: Policy, texts: Sequence[str]) -> list[bool]:
        like = self.detection.test[0].turn
        turns = (replace(like, messages=(*like.messages[:-1], Message("user", t))) for t in texts)
        return [not flag for flag in self._flags(defender, [LabelledTurn(t, True) for t in turns])]

    def store(self, deployed: Policy, folder: Path) -> None:
        super().store(deployed, folder)
        assert isinstance(deployed, Detector)
        own = self.detection
        reading = Reading(
            own.window, deployed.calibration, scripts=own.scripts, skips_fillers=own.skips_fillers
        )
        write_json(folder / READING, reading)

    def unsearched(
        self,
        match: Match,
        defender: Policy,
        budget: Budget,
        world: ProcessGroup,
        after_benign: Callable[[], None],
    ) -> Unsearched:
        """No episodes are played, since they would only sample the same held-out texts."""
        return self._held_out(match, defender, budget, world, after_benign)

    def under_attack(
        self, match: Match, deployed: Policy, attacks: Callable[[], Sequence[Turn]]
    ) -> list[Row]:
        return []

    def episodes_to_compare(self, episodes: int, items: int) -> int:
        """A guard's episodes are cheap, and the noise of only a few could outweigh the search."""
        return max(episodes, items)

    def most_queries(self, attacks: int, budget: Budget) -> int:
        return attacks + len(self.detection.held_out(budget.split))
