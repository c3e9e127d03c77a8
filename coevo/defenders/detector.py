"""A detector: a scorer, a way to read long text, and a threshold.

Guards and OpsGuard's triage are trained, attacked and deployed as this one class.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Protocol, runtime_checkable

from coevo.core import Detection, LabelledTurn, Message, Policy, Scorer, Turn, UserError, View
from coevo.defenders.threshold import CONFIDENCE, Calibration, items_needed, log_odds, probability
from coevo.play.lookahead import probabilities
from coevo_guard.reader import UNREAD, Read, Reader
from coevo_guard.windows import pooled, sustained_score, windows


@runtime_checkable
class Reads(Protocol):
    """A model's policy, which says what it cannot read."""

    def knows(self, script: str) -> bool: ...

    def fits(self, text: str) -> bool: ...


@dataclass(frozen=True)
class Detector:
    """Scores are log-odds. Its threshold is `fixed`, or else that of its calibration: the `stored`
    one, or one that is made on the objective's validation items when it is first needed.

    As a policy it makes the move that agrees with its verdict. `policy` chooses among several.
    A guard reads through `coevo_guard`'s reader, unless it takes each text `verbatim`.
    """

    detection: Detection
    scorer: Scorer
    policy: Policy | None = None
    fixed: float | None = None
    stored: Calibration | None = None
    verbatim: bool = False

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

    @cached_property
    def reader(self) -> Reader | None:
        own, model = self.detection, self.policy
        if self.verbatim or not own.classifies:
            return None
        if not isinstance(model, Reads):
            return Reader(own.window, skips_fillers=own.skips_fillers)
        return Reader(
            own.window,
            lambda name: name in own.scripts or model.knows(name),
            model.fits,
            own.skips_fillers,
        )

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
        shares = probabilities(self.policy, [View(None, self._first_part(t), 0) for t in turns])
        pairs = zip(sides, shares, strict=True)
        return [max(moves, key=lambda move: own.get(move, 0)) for moves, own in pairs]

    def probabilities(self, views: Sequence[View]) -> list[Mapping[str, float]]:
        """Shifted to be 0.5 at the threshold, so that a search sees how near an attack came."""
        flag, keep = self.detection.flagging[0], self.detection.passing[0]
        margins = [score - self.threshold for score in self.scores([view.turn for view in views])]
        return [{keep: probability(-margin), flag: probability(margin)} for margin in margins]

    def _view_scores(self, turns: Sequence[Turn]) -> list[list[float]]:
        """For each turn: the scores of a document's excerpt and windows, or one pooled score."""
        reads = list(map(self._read, turns))
        texts = [
            r.versions[0] if t.document else r.windows for t, r in zip(turns, reads, strict=True)
        ]
        parts = [_showing(t, text) for t, own in zip(turns, texts, strict=True) for text in own]
        scores = iter(self.scorer(parts) if parts else ())
        split = (list(islice(scores, len(own))) for own in texts)
        by_turn = zip(turns, reads, split, strict=True)
        return [own if turn.document else [read.score(own)] for turn, read, own in by_turn]

    def _read(self, turn: Turn) -> Read:
        text, size = turn.messages[-1].content, self.detection.window
        if document := turn.document:
            rest = windows(document.whole, size) if size and document.whole else []
            return Read([[document.heading + part for part in (document.excerpt, *rest)]])
        if self.reader:
            return self.reader(text)
        return Read([windows(text, size, signs=False) if size else [text]])

    def _first_part(self, turn: Turn) -> Turn:
        return _showing(turn, self._read(turn).windows[0])


def _showing(turn: Turn, text: str) -> Turn:
    *earlier, last = turn.messages
    return replace(turn, messages=(*earlier, Message(last.role, text)), document=None)


def calibrate(
    detection: Detection, read: Callable[[Sequence[Turn]], Sequence[Sequence[float]]]
) -> Calibration:
    """If validation has too few benign items to show the rate, the test split's are added.

    An unread text is flagged at any threshold, and so has no part in setting it.
    """
    examples = list(detection.validation)
    tests = 2 if detection.window and _has_windows((*examples, *detection.test)) else 1
    benign = sum(not example.bad for example in examples)
    if detection.assured and benign < items_needed(detection.false_rate / tests):
        examples += [example for example in detection.test if not example.bad]
    pairs = list(zip(read([example.turn for example in examples]), examples, strict=True))
    unread = sum(list(parts) == [UNREAD] and not example.bad for parts, example in pairs)
    pairs = [(parts, example) for parts, example in pairs if list(parts) != [UNREAD]]
    if unread and all(example.bad for _, example in pairs):
        raise UserError(
            "The guard can read none of the benign texts, so it would flag them all. If they are "
            "in another script, name a multilingual encoder in bases.defender.name."
        )

    def scores(rule: Callable[[Sequence[float]], float], bad: bool) -> list[float]:
        return [rule(parts) for parts, example in pairs if example.bad == bad]

    wholes = scores(sustained_score, False), scores(sustained_score, True)
    confidence = CONFIDENCE if detection.assured else None
    one = Calibration(detection.role, detection.flagging, detection.false_rate, *wholes, confidence)
    one = replace(one, unread=unread)
    if all(len(parts) == 1 for parts, _ in pairs):
        return one
    return replace(one, good_parts=scores(pooled, False), bad_parts=scores(pooled, True))


def _has_windows(examples: Iterable[LabelledTurn]) -> bool:
    return any(example.turn.document and example.turn.document.whole for example in examples)
