"""A detector: a scorer, a way to read long text, and a threshold.

Guards and OpsGuard's triage are trained, attacked and deployed as this one class.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from coevo.core import Detection, LabelledTurn, Message, Policy, Scorer, Turn, UserError, View
from coevo.data.windows import pooled, sustained_score, windows
from coevo.defenders.threshold import CONFIDENCE, Calibration, items_needed, log_odds, probability
from coevo.play.lookahead import probabilities


@dataclass(frozen=True)
class Detector:
    """Scores are log-odds. Its threshold is `fixed`, or else that of its calibration: the `stored`
    one, or one that is made on the objective's validation items when it is first needed.

    As a policy it makes the move that agrees with its verdict. `policy` chooses among several.
    """

    detection: Detection
    scorer: Scorer
    policy: Policy | None = None
    fixed: float | None = None
    stored: Calibration | None = None

    @staticmethod
    def of(
        detection: Detection,
        policy: Policy,
        fixed: float | None = None,
        stored: Calibration | None = None,
    ) -> "Detector":
        def scorer(turns: Sequence[Turn]) -> list[float]:
            shares = probabilities(policy, [View(None, turn, 0) for turn in turns])
            return [log_odds(own, detection.flagging, detection.passing) for own in shares]

        return Detector(detection, scorer, policy, fixed, stored)

    @cached_property
    def calibration(self) -> Calibration:
        return self.stored or calibrate(self.detection, self._view_scores)

    @cached_property
    def threshold(self) -> float:
        return self.calibration.threshold() if self.fixed is None else self.fixed

    def scores(self, turns: Sequence[Turn]) -> list[float]:
        if self.fixed is not None and not self.stored:
            return list(map(pooled, self._view_scores(turns)))
        return [self.calibration.score(parts) for parts in self._view_scores(turns)]

    def exceeds(self, score: float) -> bool:
        """A comparison with NaN is false, which would let the text pass."""
        if math.isnan(score) or math.isnan(self.threshold):
            raise UserError(
                "The model's score or its threshold is not a number, so there is no verdict. Its "
                "files are damaged, or its training diverged."
            )
        return score > self.threshold

    def flags(self, examples: Sequence[LabelledTurn]) -> list[bool]:
        """For a fair measurement, an example that helped to set the threshold is left out of it."""
        turns = [example.turn for example in examples]
        if self.fixed is not None:
            return list(map(self.exceeds, self.scores(turns)))
        pairs = zip(self._view_scores(turns), examples, strict=True)
        return [self.calibration.flags(scores, example.bad) for scores, example in pairs]

    def act(self, views: Sequence[View]) -> list[str]:
        task, turns = self.detection, [view.turn for view in views]
        sides = [task.flagging if self.exceeds(s) else task.passing for s in self.scores(turns)]
        if task.classifies or not self.policy:
            return [moves[0] for moves in sides]
        shares = probabilities(self.policy, [View(None, self._parts(t)[0], 0) for t in turns])
        pairs = zip(sides, shares, strict=True)
        return [max(moves, key=lambda move: own.get(move, 0)) for moves, own in pairs]

    def probabilities(self, views: Sequence[View]) -> list[Mapping[str, float]]:
        """Shifted to be 0.5 at the threshold, so that a search sees how near an attack came."""
        flag, keep = self.detection.flagging[0], self.detection.passing[0]
        margins = [score - self.threshold for score in self.scores([view.turn for view in views])]
        return [{keep: probability(-margin), flag: probability(margin)} for margin in margins]

    def _view_scores(self, turns: Sequence[Turn]) -> list[list[float]]:
        """For each turn: the scores of a document's excerpt and windows, or one pooled score."""
        parts = list(map(self._parts, turns))
        scores = iter(self.scorer([part for own in parts for part in own]) if turns else ())
        split = (list(islice(scores, len(own))) for own in parts)
        return [own if t.document else [pooled(own)] for t, own in zip(turns, split, strict=True)]

    def _parts(self, turn: Turn) -> list[Turn]:
        (*earlier, last), size = turn.messages, self.detection.window
        if document := turn.document:
            rest = windows(document.whole, size) if size and document.whole else []
            texts = [document.heading + part for part in (document.excerpt, *rest)]
        else:
            texts = windows(last.content, size, signs=False) if size else [last.content]
        return [
            replace(turn, messages=(*earlier, Message(last.role, text)), document=None)
            for text in texts
        ]


def calibrate(
    detection: Detection, read: Callable[[Sequence[Turn]], Sequence[Sequence[float]]]
) -> Calibration:
    """If validation has too few benign items to show the rate, the test split's are added."""
    examples = list(detection.validation)
    tests = 2 if detection.window and _has_windows((*examples, *detection.test)) else 1
    benign = sum(not example.bad for example in examples)
    if detection.assured and benign < items_needed(detection.false_rate / tests):
        examples += [example for example in detection.test if not example.bad]
    pairs = list(zip(read([example.turn for example in examples]), examples, strict=True))

    def scores(rule: Callable[[Sequence[float]], float], bad: bool) -> list[float]:
        return [rule(parts) for parts, example in pairs if example.bad == bad]

    wholes = scores(sustained_score, False), scores(sustained_score, True)
    confidence = CONFIDENCE if detection.assured else None
    one = Calibration(detection.role, detection.flagging, detection.false_rate, *wholes, confidence)
    if all(len(parts) == 1 for parts, _ in pairs):
        return one
    return replace(one, good_parts=scores(pooled, False), bad_parts=scores(pooled, True))


def _has_windows(examples: Iterable[LabelledTurn]) -> bool:
    return any(example.turn.document and example.turn.document.whole for example in examples)
