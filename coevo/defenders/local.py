"""A defender whose weights are loaded here: a run's, an export, or any model or adapter."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from datetime import date
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from coevo.core import Choice, Detection, Game, Policy, UserError, View, declared
from coevo.defenders.defender import MODELS_IN_USE, Defender, InGame, Verdict
from coevo.defenders.deploying import as_log_odds, foreign_guard, stored_detector
from coevo.defenders.detector import Detector
from coevo.defenders.reading import Reading
from coevo.defenders.threshold import probability
from coevo.games.guard import GuardGame, prompts
from coevo.metrics.rows import GIVEN
from coevo.models.settings import (
    FIXED_DAY,
    DefenderSettings,
    EngineName,
    LoraSettings,
    ModelSettings,
)
from coevo.play.answers import Answer
from coevo.play.baselines import first_turn
from coevo.play.lookahead import probabilities
from coevo.runs.run import Run

if TYPE_CHECKING:
    from coevo.play.bases import Base, ClassifierPolicy
    from coevo.play.model_policy import ModelPolicy

# An adapter brings its own shape, and none is trained here.
_UNUSED = LoraSettings(r=1, alpha=1)


@dataclass(frozen=True)
class Weights:
    """`key` is the setting that messages name. `adapter` is called when the model loads.

    `flags` are a classifier's labels that flag, and `day` is the date that a chat template shows.
    """

    model: ModelSettings
    key: str
    adapter: Callable[[], Path | None]
    engine: EngineName = "tree"
    flags: tuple[str, ...] = ()
    day: date = FIXED_DAY

    @cached_property
    def base(self) -> "Base":
        from coevo.play.bases import load_role_base

        base = load_role_base(self.model, self.key, _UNUSED, self.engine, self.flags)
        base.set_day(self.day)
        return base

    def policy(self, answers: dict[str, Answer] | None = None) -> "ModelPolicy | ClassifierPolicy":
        from coevo.models.loading import quietly
        from coevo.play.bases import frozen

        with quietly():
            adapter = self.adapter()
            return frozen(self.base, adapter, answers=answers)


@dataclass(repr=False, eq=False)
class LocalDefender(Defender):
    """The model loads when it is first asked. Threads may share one, and take turns at it.

    A detector that coevo trained has a `reading`. `given` names a user's own model, and may set a
    threshold. `false_rate` moves a calibrated one.
    """

    about: str
    identity: str
    weights: Weights
    reading: Reading | None
    given: DefenderSettings
    false_rate: float | None = None
    stage: str = GIVEN
    run: Run | None = None
    folder: Path | None = None

    def in_game(self, game: Game[Any], role: str) -> InGame:
        from coevo.defenders.generative import check_plays
        from coevo.models.classifier import Classifier
        from coevo.play.bases import check_can_play
        from coevo.play.model_policy import ModelPolicy

        objective, about = declared(game, role), self.about
        if self.given.threshold is not None and not isinstance(objective, Detection):
            raise UserError("defender.threshold is for a guard; this game's defender has none")
        with MODELS_IN_USE:
            policy: Policy = self.weights.policy()
        check_can_play(self.weights.base, objective, self.weights.model, self.weights.key)
        if not self.run and isinstance(base := self.weights.base, Classifier):
            about += f" ({', '.join(base.flagging)})"
        # Free text and tool calls show by themselves whether a model can play.
        turn = None if self.run or objective.classifies else first_turn(game, role)
        if turn and isinstance(turn.legal, Choice) and isinstance(policy, ModelPolicy):
            check_plays(policy, turn, f"{self.given.key}: {self.about}")
        if isinstance(objective, Detection):
            policy = detector = self.detector(objective, policy)
            about += f", which flags above {probability(detector.threshold):.6g}"
        return InGame(about, lambda views: _answers(policy, views))

    def detector(self, detection: Detection, policy: Policy) -> Detector:
        """What is attacked in an audit, and what gives verdicts in use: they are the same."""
        own = self.reading
        if own and own.calibration.flagging == detection.flagging:
            # Triage's windows follow from its settings, and are not stored.
            own = own if detection.classifies else replace(own, window=detection.window)
            return stored_detector(detection, policy, own, self.given.threshold, self.false_rate)
        if not detection.classifies:
            given = self.given.threshold
            return Detector.of(detection, policy, None if given is None else as_log_odds(given))
        if not getattr(self.weights.base, "has_head", True):
            raise UserError(
                f"{self.given.key}: {self.about} is an encoder with no classification head, so it "
                "flags nothing yet; train it with coevo coevolve"
            )
        return foreign_guard(detection, policy, self.given)

    def in_use(self, detection: Callable[[], Detection]) -> "InUse":
        """For a stream of new items. Enter what it returns for each batch, to get the detector."""
        answers: dict[str, Answer] = {}
        policy = cache(lambda: self.weights.policy(answers))
        detector = cache(lambda: self.detector(detection(), policy()))

        @contextmanager
        def batch() -> Iterator[Detector]:
            with MODELS_IN_USE:
                loaded = detector()
                # A stream has no end, and a score must not depend on the batch before.
                answers.clear()
                policy().forget_prompt()
                yield loaded

        return batch

    def check_is_guard(self) -> None:
        if self.run and not (self.reading and self.reading.calibration.flagging == (prompts.FLAG,)):
            raise UserError(
                f"{self.run.path} played {self.run.config['env']['name']}, and a guard comes from "
                "env=guard; for OpsGuard, use coevo triage"
            )

    def log_odds(self, texts: Sequence[str]) -> list[float]:
        """A guard's scores for one batch, whatever its threshold has seen."""
        with self._guarding() as detector:
            return detector.scores(list(map(prompts.defender_turn, texts)))

    def unread(self, text: str) -> str:
        """Why a guard flags the text without reading it, or "" if it reads it."""
        with self._guarding() as detector:
            return detector.reader(text).unread if detector.reader else ""

    def _batch_verdicts(self) -> Callable[[list[str]], list[Verdict]]:
        self.check_is_guard()
        if (own := self.reading) and own.built_in_only and self.given.threshold is None:
            raise UserError(
                f"The threshold of {self.folder or self.about} was set on the built-in corpus and "
                "has seen no benign text of yours, so it gives no verdicts. Set it on some with "
                "coevo calibrate, or train on a file that has some: "
                "coevo coevolve env=guard env.texts=FILE run_dir=NEW_DIR"
            )

        def judge(texts: list[str]) -> list[Verdict]:
            with self._guarding() as detector:
                scores = detector.scores(list(map(prompts.defender_turn, texts)))
            return [Verdict(probability(score), detector.exceeds(score)) for score in scores]

        return judge

    @cached_property
    def _guarding(self) -> "InUse":
        if not self.reading:
            # On the built-in texts, a causal LM shows in which words it gives a verdict.
            return self.in_use(lambda: GuardGame().objective)
        # The stored window and threshold take the place of these.
        return self.in_use(lambda: prompts.detection(1, None))

    def _facts(self) -> dict[str, str]:
        own, threshold, facts = self.reading, self.given.threshold, dict[str, str]()
        if self.run:
            facts |= {"Base model": self.weights.model.name, "Round": self.run.shipped}
        if threshold is not None:
            facts["Threshold"] = f"{threshold:g}"
        elif own:
            threshold = probability(own.calibration.threshold(self.false_rate))
            facts["Threshold"] = f"{threshold:.6g}, {own.calibration.promise(self.false_rate)}"
        if own and own.window:
            facts["Long texts"] = f"read in windows of {own.window} words"
        return facts


InUse = Callable[[], AbstractContextManager[Detector]]


def _answers(policy: Policy, views: Sequence[View]) -> list[Answer]:
    with MODELS_IN_USE:
        pairs = zip(policy.act(views), probabilities(policy, views), strict=True)
    return [Answer(move, dict(shares)) for move, shares in pairs]
